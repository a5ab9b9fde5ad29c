"""Which trials count towards a fit. A model still learns from the others."""

import numpy as np
import pandas as pd

from categorylab.analysis.errors import AnalysisError


def positions(trials: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row's number among the person's trials that ask for a response, and their total."""
    asks = (trials["phase"] != "study").groupby(trials["participant"], sort=False)
    return asks.cumsum().to_numpy(), asks.transform("sum").to_numpy()


def scored(trials: pd.DataFrame, skip_first: int | None, skip_last: int | None) -> np.ndarray:
    """A mask over a canonical table.

    Someone who ended by criterion had to be right through its last window, so by default that
    window is skipped, and so is their first trial, which is a guess.
    """
    for name, skip in (("skip_first", skip_first), ("skip_last", skip_last)):
        if skip is not None and skip < 0:
            raise AnalysisError(f"{name} must be 0 or more, not {skip}.")
    window = np.zeros(len(trials))
    if "criterion_window" in trials:
        try:
            window = pd.to_numeric(trials["criterion_window"]).astype(float).fillna(0).to_numpy()
        except ValueError as error:
            raise AnalysisError(f"criterion_window must be a number or empty: {error}") from None
    first = window > 0 if skip_first is None else skip_first
    last = window if skip_last is None else skip_last
    position, total = positions(trials)
    answered = (trials["choice"].notna() | trials["rating"].notna()) & (trials["phase"] != "study")
    return answered.to_numpy() & (position > first) & (position <= total - last)
