"""Which trials count towards a fit. A model still learns from the others."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from categorylab.analysis.data.selection import matching_rows
from categorylab.analysis.errors import AnalysisError

MAX_PARTS = 200

# Rules such as "block=1,2", or {"block": [1, 2]}
Score = str | Sequence[str] | Mapping[str, Any]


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


def scored(
    trials: pd.DataFrame, skip_first: int | None, skip_last: int | None, score: Score = ()
) -> np.ndarray:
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
    chosen = matching_rows(trials, _rules(score), "The trial table")
    return answered.to_numpy() & (position > np.asarray(first)) & ~late & chosen


def _rules(score: Score) -> list[str]:
    if isinstance(score, Mapping):
        return [f"{name}={','.join(map(str, np.ravel(values)))}" for name, values in score.items()]
    return [score] if isinstance(score, str) else list(score)


def by_columns(trials: pd.DataFrame, by: str | Sequence[str]) -> list[str]:
    """The columns whose values each get a fit. Blocks count from 1 again in each stage."""
    columns = list(dict.fromkeys([by] if isinstance(by, str) else by))
    if missing := [name for name in columns if name not in trials]:
        raise AnalysisError(
            f"There is no column `{missing[0]}` to fit by, only {', '.join(trials.columns)}."
        )
    if "block" in columns and "stage" in trials and "stage" not in columns:
        columns = ["stage"] * (trials["stage"][trials["phase"] != "study"].nunique() > 1) + columns
    return [name for name in columns if name not in ("participant", "condition")]


def parts(
    trials: pd.DataFrame, columns: list[str], mask: np.ndarray
) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
    """Each combination of these columns' values within the mask, and its rows."""
    if not columns or not mask.any():
        yield {}, mask
        return
    groups = trials[columns].reset_index(drop=True)[mask].groupby(columns, dropna=False)
    if groups.ngroups > MAX_PARTS:
        raise AnalysisError(
            f"Fitting by {' and '.join(columns)} would give {groups.ngroups:,} fits a person. The "
            f"limit is {MAX_PARTS}."
        )
    for values, rows in groups:
        own = np.zeros(len(trials), bool)
        own[rows.index] = True
        yield dict(zip(columns, values, strict=True)), own


def fitted_by(fits: pd.DataFrame) -> list[str]:
    """The columns that a table of fits, or their comparison, was split by."""
    return fits["by"].iloc[0].split(", ") if "by" in fits and len(fits) else []
