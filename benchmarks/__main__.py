"""Run the named benchmarks, or all of them, and print one Markdown table."""

import importlib
import pkgutil
import sys

import benchmarks

names = sys.argv[1:] or [
    module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "__main__"
]
print("| Measurement | Result | Target | Verdict | Note |\n|---|---|---|---|---|")
for name in names:
    for row in getattr(importlib.import_module(f"benchmarks.{name}"), "run", list)():
        value = "" if row.value is None else f"{float(f'{row.value:.3g}'):g} {row.unit}"
        print(f"| {row.what} | {value} | {row.target} | {row.verdict} | {row.note} |", flush=True)
