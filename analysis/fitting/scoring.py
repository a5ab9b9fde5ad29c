"""Which trials count towards a fit. A model still learns from the others."""

import numpy as np
import pandas as pd

from categorylab.analysis.errors import AnalysisError


def positions(trials: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row's number among the person's trials that ask for a response, and their total."""
    asks = (trials["phase"] != "study").groupby(trials["participant"], sort=False)
    return asks.cumsum().to_numpy(), asks.transform("sum").to_numpy()


def in_criterion_window(trials: pd.DataFrame) -> np.ndarray:
    """The last `criterion_window` learning trials of each person, or of each of their stages."""
    if "criterion_window" not in trials:
        return np.zeros(len(trials), bool)
    learns = trials["phase"] == "learn"
    keys = [trials[name] for name in ("participant", "stage") if name in trials]
    stages = learns.groupby(keys, sort=False, dropna=False)
    to_come = stages.transform("sum") - stages.cumsum()
    return (learns & (to_come < trials["criterion_window"])).to_numpy()


def scored(trials: pd.DataFrame, skip_first: int | None, skip_last: int | None) -> np.ndarray:
    """A mask over a canonical table.

    Someone who ended by criterion had to be right through its last window, so by default that
    window is skipped, and so is their first trial, which is a guess.
    """
    for name, skip in (("skip_first", skip_first), ("skip_last", skip_last)):
        if skip is not None and skip < 0:
            raise AnalysisError(f"{name} must be 0 or more, not {skip}.")
    window = in_criterion_window(trials)
    position, total = positions(trials)
    first = skip_first or 0
    if skip_first is None and window.any():
        first = pd.Series(window, trials.index).groupby(trials["participant"]).transform("any")
    late = window if skip_last is None else position > total - skip_last
    answered = (trials["choice"].notna() | trials["rating"].notna()) & (trials["phase"] != "study")
    return answered.to_numpy() & (position > np.asarray(first)) & ~late
