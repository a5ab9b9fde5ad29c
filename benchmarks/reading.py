"""Reading simulated trial tables, beside pandas reading the same file with no checks."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.results import Result, best_of
from categorylab.analysis.data.reading import read_file
from categorylab.analysis.data.trials import prepare_trials

TRIALS_EACH = 400


def run() -> list[Result]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, usual, large = _table(5), _table(300), _table(2500)
        results = [_file(table, folder / "data.csv") for table in (small, usual, large)]
        results += [
            _file(large.sample(frac=1, random_state=0), folder / "shuffled.csv", "shuffled "),
            _file(large, folder / "commas.csv", "decimal-comma ", sep=";", decimal=","),
            _file(large, folder / "data.parquet"),
            _file(small, folder / "data.xlsx"),
            _file(_table(50), folder / "data.xlsx"),
        ]
        (folder / "each").mkdir()
        for person, own in usual.groupby("participant"):
            own.to_csv(folder / "each" / f"{person}.csv", index=False, encoding="utf-8")
        seconds = best_of(partial(read_file, folder / "each"))
        results.append(Result(f"read 300 files, {len(usual):,} rows", seconds, "s"))
    for table in (small, usual, large):
        seconds = best_of(partial(prepare_trials, prepare_trials(table)))
        results.append(Result(f"check a clean table, {len(table):,} rows", seconds, "s"))
    return results


def _file(table: pd.DataFrame, path: Path, kind: str = "", **dialect: str) -> Result:
    form = {".csv": "csv", ".parquet": "parquet", ".xlsx": "excel"}[path.suffix]
    getattr(table, f"to_{form}")(path, index=False, **dialect)
    engine = {"engine": "calamine"} if form == "excel" else {}
    plain = best_of(partial(getattr(pd, f"read_{form}"), path, **dialect, **engine))
    what = f"read {kind}{path.suffix[1:]}, {len(table):,} rows"
    return Result(what, best_of(partial(read_file, path)), "s", note=f"pandas alone: {plain:.3f} s")


def _table(people: int) -> pd.DataFrame:
    rng, n = np.random.default_rng(0), people * TRIALS_EACH
    return pd.DataFrame(
        {
            "participant": np.repeat([f"{i:04}" for i in range(people)], TRIALS_EACH),
            "trial": np.tile(np.arange(1, TRIALS_EACH + 1), people),
            "phase": "learn",
            **{f"x{d}": rng.integers(2, size=n) for d in (1, 2, 3)},
            "category": rng.choice(["A", "B"], n),
            "choice": rng.choice(["A", "B"], n),
            "rt_ms": rng.lognormal(7, 0.5, n).round(1),
        }
    )
