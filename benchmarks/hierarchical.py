"""Hierarchical fits as whole commands, beside NumPyro's NUTS.

NUTS runs where BENCHMARK_NUMPYRO names a virtual environment that holds numpyro and pandas.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

import pandas as pd

from benchmarks.results import SHARED_DATA, Result, best_of
from tests.processes import categorylab

WORTH = 1000
JARECKI = SHARED_DATA / "jarecki_exp1_trials.csv"


def _ours(path: Path, model: str, repeats: int) -> tuple[float, pd.DataFrame]:
    line = ["fit", str(path), "--model", model, "--hierarchical", "-o", "out"]
    return best_of(lambda: categorylab(*line), repeats), pd.read_csv("out/group.csv")


def nuts(venv: str, path: Path) -> tuple[float, float]:
    """The seconds and the effective size of the first run that is long enough."""
    draws = WORTH
    while True:
        script = Path(__file__).with_name("peer_scripts") / "nuts.py"
        start = time.perf_counter()
        printed = subprocess.check_output([Path(venv, "bin", "python"), script, path, str(draws)])
        if (worth := float(printed)) >= WORTH:
            return time.perf_counter() - start, worth
        draws = int(1.1 * draws * WORTH / worth)


def run() -> Iterator[Result]:
    if not JARECKI.exists():
        yield Result("Hierarchical fits", None, "s", note="needs the reference data")
        return
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, at_most, at_least in (
            ("kruschke1993_trials", 3, 2),
            ("hierarchical_300", None, 5),
        ):
            seconds, group = _ours(path := SHARED_DATA / f"{name}.csv", "gcm", 3)
            note = f"least ESS {group['ess'].min():,}"
            yield Result(f"`fit --hierarchical`, GCM, {name}", seconds, "s", at_most, note=note)
            if venv := os.environ.get("BENCHMARK_NUMPYRO"):
                theirs, worth = nuts(venv, path)
                note = f"NUTS: {theirs:.1f} s, least ESS {worth:,.0f}"
                yield Result("…over NumPyro", theirs / seconds, "x", at_least=at_least, note=note)
            else:
                yield Result("…over NumPyro", None, "x", note="set BENCHMARK_NUMPYRO")
        seconds, group = _ours(JARECKI, "alcove", 1)
    note = f"least ESS {group['ess'].min():,}; converged: {group['converged'].all()}"
    yield Result("`fit --hierarchical`, ALCOVE, Jarecki's 30 people", seconds, "s", 60, note=note)
