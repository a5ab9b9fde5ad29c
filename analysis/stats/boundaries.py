"""Each participant's category boundary: where their response falls through one half."""

import numpy as np
import pandas as pd

from categorylab.analysis.stats.gradients import Gradients


def boundaries(data: Gradients) -> pd.DataFrame:
    """One row a participant; `crossed` is false where the boundary lies past the tested values.

    Such a person is placed at the last value tested, since leaving them out would hide the widest
    generalizers. With one category, it is the boundary above the examples.
    """
    overall = np.nanmean(data.means, axis=0)
    a_is_high = overall[-1] >= 0.5 and overall[-1] > overall[0]
    order = np.arange(len(overall))[:: -1 if a_is_high else 1]
    if len(order) > 2:
        # A single category's gradient also falls on its other side, which is another boundary.
        order = order[overall[order[:-1]].argmax() :]
    found = [
        (participant, data.conditions[group], *_crossing(data.values[order], row))
        for participant, group, row in zip(
            data.participants, data.groups, data.means[:, order], strict=True
        )
        if np.count_nonzero(~np.isnan(row)) >= 2
    ]
    return pd.DataFrame(found, columns=["participant", "condition", "boundary", "crossed"])


def boundary_summary(table: pd.DataFrame, conditions: list[str]) -> pd.DataFrame:
    summary = table.groupby("condition").agg(
        n=("boundary", "size"),
        median=("boundary", "median"),
        mean=("boundary", "mean"),
        sd=("boundary", "std"),
        n_not_crossed=("crossed", lambda crossed: int((~crossed).sum())),
    )
    return summary.loc[[name for name in conditions if name in summary.index]].reset_index()


def _crossing(values: np.ndarray, means: np.ndarray) -> tuple[float, bool]:
    """On the closest falling curve; the middle of any stretch that lies at exactly one half."""
    from scipy.optimize import isotonic_regression

    seen = ~np.isnan(means)
    values, curve = values[seen], isotonic_regression(means[seen], increasing=False).x.round(9)
    if curve[-1] > 0.5:
        return values[-1], False
    if curve[0] < 0.5:
        return values[0], False
    level = values[curve == 0.5]
    if len(level):
        return (level[0] + level[-1]) / 2, True
    after = int(np.argmax(curve < 0.5))
    return float(np.interp(0.5, curve[[after, after - 1]], values[[after, after - 1]])), True
