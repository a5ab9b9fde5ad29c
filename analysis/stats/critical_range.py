"""The values of a gradient that are compared: where the examples leave the answer open."""

from itertools import groupby

import numpy as np
import pandas as pd

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.stats.gradients import DECIMALS

PAPERS_PERCENT = np.arange(45, 75, 5)  # Hendrickson et al. (2019)


def critical_range(
    trials: pd.DataFrame, asked: tuple[float, float] | None, notes: list[str]
) -> tuple[float, float]:
    """In the units of x1. `trials` needs `participant`, `phase`, `x1` and `category`.

    By default it is the test values between two categories. Fewer do not say where it ends, so
    they get the paper's range for the paper's stimuli, and otherwise an error.
    """
    x, is_test = trials["x1"].round(DECIMALS), trials["phase"] == "test"
    examples = trials.assign(x1=x).loc[~is_test, ["participant", "category", "x1"]].dropna()
    spans = examples.groupby(["participant", "category"])["x1"].agg(["min", "max"])
    people = spans.groupby("participant").agg(
        n=("min", "size"), last_start=("min", "max"), first_end=("max", "min")
    )
    two, start, end = (people.drop_duplicates().to_numpy(float).T)[:, :, None]
    two, values, percent = two == 2, np.unique(x[is_test]), 100 if x.max() <= 1 else 1

    is_open = np.where(two, (end < values) & (values < start), (end < values) | (values < start))
    # A run also ends at a category that has no test value inside it.
    stretch = np.where(is_open.all(axis=0), (end < values).sum(axis=0), -1)
    runs = [values[list(run)] for s, run in groupby(range(len(values)), stretch.item) if s >= 0]
    ranges = [(float(run[0]), float(run[-1])) for run in runs if len(run) > 1]
    options = " or ".join(f"`critical_range=({low:g}, {high:g})`" for low, high in ranges)
    where = "between the two categories'" if two.any() else "outside the category's"
    cure = f"For the test values {where} examples, give {options}."
    if not ranges or people.empty:
        cure = "The examples show no range that suits everyone; name one with `critical_range=`."

    if asked is None:
        papers = PAPERS_PERCENT / percent
        inside = values[(papers[0] <= values) & (values <= papers[-1])]
        follows = people.empty or (papers[0] - 5 / percent <= end.max() < papers[0])
        if two.any() and len(ranges) == 1:
            return ranges[0]
        if not two.any() and follows and len(inside) and np.isin(inside, papers).all():
            return float(papers[0]), float(papers[-1])
        raise AnalysisError(f"The critical range does not follow from these stimuli. {cure}")

    low, high = asked
    if not (np.isfinite(asked).all() and low < high):
        raise AnalysisError(
            f"The critical range must go from low to high, not {low:g} to {high:g}."
        )
    if high > 1:  # A range that goes past 1, for values that do not, is in percent.
        low, high = low / percent, high / percent
    low, high = round(low, DECIMALS), round(high, DECIMALS)
    if not np.where(two, (end <= low) & (high <= start), (end <= low) | (high <= start)).all():
        shown = ", ".join(
            f"{category} from {own.min():g} to {own.max():g}"
            for category, own in examples.groupby("category")["x1"]
        )
        notes.append(
            f"The critical range, {low:g} to {high:g}, does not lie {where} examples ({shown}). "
            + cure
        )
    return low, high
