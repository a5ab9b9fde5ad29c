"""One small trial table, as a clean file and as the values that it stands for."""

import io
from pathlib import Path

import numpy as np
import pandas as pd

CLEAN = """\
participant,condition,trial,phase,x1,category,choice,rating,count,rt_ms,included
007,four,1,study,0.21,A,,,1,,true
007,four,2,learn,0.73,B,A,,1,1234.5,true
007,four,10,test,0.45,,B,,3,812,true
NA,twelve,1,study,0.21,A,,,1,,true
NA,twelve,2,test,0.55,,,0.75,1,12034,true
Zoë,twelve,1,study,0.21,A,,,1,,false
Zoë,twelve,2,test,0.65,,not-A,,1,2001,false
"""
HEADER, *ROWS = CLEAN.splitlines()
_ = np.nan
EXPECTED = pd.DataFrame(
    {
        "participant": ["007", "007", "007", "NA", "NA", "Zoë", "Zoë"],
        "condition": ["four"] * 3 + ["twelve"] * 4,
        "trial": [1, 2, 10, 1, 2, 1, 2],
        "phase": ["study", "learn", "test", "study", "test", "study", "test"],
        "x1": [0.21, 0.73, 0.45, 0.21, 0.55, 0.21, 0.65],
        "category": ["A", "B", _, "A", _, "A", _],
        "choice": [_, "A", "B", _, _, _, "not-A"],
        "rating": [_, _, _, _, 0.75, _, _],
        "count": [1, 1, 3, 1, 1, 1, 1],
        "rt_ms": [_, 1234.5, 812, _, 12034, _, 2001],
        "included": [True] * 5 + [False] * 2,
    }
)


def saved(text, name="data.csv", encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def edited(row, column, value):
    """The clean file with one cell changed. `row` is as a spreadsheet numbers it."""
    table = pd.read_csv(io.StringIO(CLEAN), dtype=str, keep_default_na=False)
    table.loc[row - 2, column] = value
    return table.to_csv(index=False)


def assert_same(table, expected=EXPECTED):
    pd.testing.assert_frame_equal(table, expected, check_exact=True)
