"""Whether the critical range lies where a study's examples leave the answer open."""

from itertools import groupby

import numpy as np
import pandas as pd

from categorylab.analysis.stats.gradients import DECIMALS


def range_notes(trials: pd.DataFrame, limits: tuple[float, float]) -> list[str]:
    """A sentence if the range is not between everyone's two categories, or outside their one.

    `trials` needs `participant`, `phase`, `x1` and `category`, and `limits` the units of x1.
    """
    x, is_test = trials["x1"].round(DECIMALS), trials["phase"] == "test"
    examples = trials.assign(x1=x).loc[~is_test, ["participant", "category", "x1"]].dropna()
    spans = examples.groupby(["participant", "category"])["x1"].agg(["min", "max"])
    people = spans.groupby("participant").agg(
        n=("min", "size"), last_start=("min", "max"), first_end=("max", "min")
    )
    two, start, end = (people.drop_duplicates().to_numpy(float).T)[:, :, None]
    two = two == 2

    low, high = limits
    if np.where(two, (end <= low) & (high <= start), (end <= low) | (high <= start)).all():
        return []
    values = np.unique(x[is_test])
    is_open = np.where(two, (end < values) & (values < start), (end < values) | (values < start))
    # A run also ends at a category that has no test value inside it.
    stretch = np.where(is_open.all(axis=0), (end < values).sum(axis=0), -1)
    runs = [values[list(run)] for s, run in groupby(range(len(values)), stretch.item) if s >= 0]
    options = [f"`critical_range=({run[0]:g}, {run[-1]:g})`" for run in runs if len(run) > 1]
    shown = ", ".join(
        f"{category} from {own.min():g} to {own.max():g}"
        for category, own in examples.groupby("category")["x1"]
    )
    where = "between the two categories'" if two.any() else "outside the category's"
    cure = (
        f"For the test values that do, give {' or '.join(options)}."
        if options
        else "No range of test values does so for every participant."
    )
    return [
        f"The critical range, {low:g} to {high:g}, does not lie {where} examples ({shown}). {cure}"
    ]
