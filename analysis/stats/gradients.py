"""From test trials to each participant's mean response at each stimulus value."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from categorylab.analysis.data.cells import in_order
from categorylab.analysis.errors import AnalysisError

CRITICAL_RANGE = (45.0, 70.0)
DECIMALS = 6  # 0.55, 1 - 0.45 and their single-precision copies are all one value


@dataclass(frozen=True)
class Gradients:
    """The participants x values matrix of one response type, with NaN for missing cells."""

    means: np.ndarray
    values: np.ndarray
    participants: np.ndarray
    groups: np.ndarray  # each participant's index into `conditions`
    conditions: list[str]

    def between(self, low: float, high: float) -> "Gradients":
        inside = (self.values >= low) & (self.values <= high)
        return self._subset(np.ones(len(self.means), dtype=bool), inside)

    def of(self, *conditions: str) -> "Gradients":
        members = np.isin(self.groups, [self.conditions.index(name) for name in conditions])
        return self._subset(members, np.ones(len(self.values), dtype=bool))

    def _subset(self, rows: np.ndarray, columns: np.ndarray) -> "Gradients":
        seen = ~np.isnan(self.means) & rows[:, None] & columns
        rows, columns = seen.any(axis=1), seen.any(axis=0)
        present, groups = np.unique(self.groups[rows], return_inverse=True)
        return Gradients(
            self.means[rows][:, columns],
            self.values[columns],
            self.participants[rows],
            groups,
            [self.conditions[i] for i in present],
        )


def responses(trials: pd.DataFrame) -> dict[str, pd.Series]:
    """The test responses of each type that occurs, as the probability of A, by row of `trials`."""
    test = trials[trials["phase"] == "test"]
    kinds = {"choice": (test["choice"].dropna() == "A"), "rating": test["rating"].dropna()}
    return {kind: values.astype(float) for kind, values in kinds.items() if len(values)}


def gradients(trials: pd.DataFrame, response: pd.Series) -> Gradients:
    """Average `response` (by row of `trials`), weighing each row by its count."""
    rows = trials.loc[response.index, ["participant", "condition", "x1", "count"]]
    people, participants = pd.factorize(rows["participant"])
    values, columns = np.unique(rows["x1"].to_numpy(float).round(DECIMALS), return_inverse=True)
    if len(values) > 1000:
        raise AnalysisError(
            f"A gradient needs stimulus values that participants share, and x1 has {len(values)} "
            "different ones. Bin them first."
        )
    shape = len(participants), len(values)
    cells, counts = people * len(values) + columns, rows["count"].to_numpy(float)
    totals = np.bincount(cells, counts * response.to_numpy(), np.prod(shape))
    weights = np.bincount(cells, counts, np.prod(shape))
    means = np.divide(totals, weights, out=np.full(len(totals), np.nan), where=weights > 0)

    own_condition = rows["condition"].iloc[np.unique(people, return_index=True)[1]]
    conditions = in_order(own_condition)
    groups = pd.Index(conditions).get_indexer(own_condition)
    everyone = Gradients(means.reshape(shape), values, np.asarray(participants), groups, conditions)
    return everyone.between(-np.inf, np.inf)


def group_means(data: Gradients) -> pd.DataFrame:
    """The mean over participants at each value in each condition, with its standard error."""
    long = pd.DataFrame(data.means, index=data.groups, columns=data.values).stack().dropna()
    table = long.groupby(level=[0, 1]).agg(n="size", mean="mean", se="sem")
    table = table.rename_axis(["condition", "x1"]).reset_index()
    return table.assign(condition=[data.conditions[i] for i in table["condition"]])


def range_in_data_units(trials: pd.DataFrame, limits: tuple[float, float]) -> tuple[float, float]:
    """A range that goes past 1, for values that do not, is in percent."""
    low, high = limits
    if not (np.isfinite(limits).all() and low < high):
        raise AnalysisError(
            f"The critical range must go from low to high, not {low:g} to {high:g}."
        )
    divisor = 100 if high > 1 and trials["x1"].max() <= 1 else 1
    return round(low / divisor, DECIMALS), round(high / divisor, DECIMALS)
