"""Reading a trial table from a file."""

from pathlib import Path

import pandas as pd

from analysis.trials import prepare_trials


def read_trials(path: str | Path) -> pd.DataFrame:
    text = {"participant": "str", "condition": "str"}
    return prepare_trials(pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""]))
