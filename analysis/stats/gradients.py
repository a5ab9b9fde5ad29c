"""From test trials to each participant's mean response at each stimulus value."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from categorylab.analysis.data.cells import in_order
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.stats.stages import PERSON, person_means

DECIMALS = 6  # 0.55, 1 - 0.45 and their single-precision copies are all one value


@dataclass(frozen=True)
class Gradients:
    """The participants x values matrix of one response type, with NaN for missing cells."""

    means: np.ndarray
    values: np.ndarray
    participants: np.ndarray
    groups: np.ndarray  # each participant's index into `conditions`
    conditions: list[str]

    @classmethod
    def of_means(cls, means: pd.Series, within: str) -> "Gradients":
        """`means` is indexed by condition, participant and, if one is named, `within`."""
        wide = means.unstack(within) if within else means.to_frame()
        wide = wide.sort_values("participant")
        condition, people = map(wide.index.get_level_values, PERSON)
        conditions = in_order(condition)
        groups = pd.Index(conditions).get_indexer(condition)
        return cls(
            wide.to_numpy(float), np.array(wide.columns), np.array(people), groups, conditions
        )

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


def gradients(trials: pd.DataFrame, p_a: pd.Series | None = None) -> dict[str, pd.Series]:
    """For each type of test response that occurs, people's mean probability of A at each `x1`.

    A model's `p_a`, by row of `trials`, takes the place of the responses.
    """
    test = trials.loc[trials["phase"] == "test", [*PERSON, "x1", "choice", "rating", "count"]]
    test["x1"] = test["x1"].round(DECIMALS)
    if (n := test["x1"].nunique()) > 1000:
        raise AnalysisError(
            f"A gradient needs stimulus values that participants share, and x1 has {n} different "
            "ones. Bin them first."
        )
    said = test[["rating"]].copy()
    said.insert(0, "choice", (test["choice"].dropna() == "A").astype(float))
    if p_a is not None:
        said = said.mask(said.notna(), p_a, axis="index")
    means = person_means(test, said, ["x1"]).dropna(axis="columns", how="all")
    return {kind: own.dropna() for kind, own in means.items()}
