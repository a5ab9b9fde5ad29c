"""Holm's correction. pingouin has it too, but would add its import to every hierarchical fit."""

import numpy as np
import pandas as pd


def holm(p: pd.Series) -> pd.Series:
    """A missing p is no test."""
    ordered = p.astype(float).dropna().sort_values()
    return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1).reindex(p.index)
