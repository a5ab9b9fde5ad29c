"""The factors of a design, and the differences between conditions that it asks about."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import pandas as pd

from categorylab.analysis.crossing import Levels, varied, why_not_crossed
from categorylab.analysis.data.table_files import column_key
from categorylab.analysis.errors import AnalysisError

Factors = Mapping[str, Mapping[str, str]]  # each condition's level of each factor


class Difference(NamedTuple):
    first: str
    second: str
    factor: str  # empty between two conditions
    weights: dict[str, float]  # of the conditions' means

    @property
    def name(self) -> str:
        return difference_name(self.first, self.second)


def factor_levels(trials: pd.DataFrame, factors: Factors | Sequence[str]) -> Factors:
    """As given, or from the columns that are named."""
    if isinstance(factors, Mapping):
        return factors
    keys = {name: column_key(name) for name in ([factors] if isinstance(factors, str) else factors)}
    for name, key in keys.items():
        if key not in trials or trials.groupby("condition")[key].nunique().ne(1).any():
            raise AnalysisError(
                f"`factors=` needs a column `{name}` that has one value in each condition."
            )
    levels = trials.groupby("condition")[list(keys.values())].first().astype(str)
    return levels.set_axis(list(keys), axis="columns").to_dict("index")


def crossed(levels: Levels) -> pd.DataFrame:
    """A row a condition and a column a factor, if the conditions cross two or more in full."""
    design = pd.DataFrame(list(levels), columns=list(varied(levels)))
    return design if design.shape[1] > 1 and not why_not_crossed(levels) else design.iloc[:, :0]


def differences(conditions: Sequence[str], factors: Factors) -> Iterator[Difference]:
    """The main effects of a crossed design, and then each pair of conditions."""
    design = crossed([factors.get(name, {}) for name in conditions])
    for factor, levels in design.items():
        for first, second in combinations(levels.unique(), 2):
            signs = ((levels == second) * 1 - (levels == first)) / (levels == first).sum()
            weights = {name: sign for name, sign in zip(conditions, signs, strict=True) if sign}
            yield Difference(f"{factor} {first}", f"{factor} {second}", factor, weights)
    for first, second in combinations(conditions, 2):
        yield Difference(first, second, "", {first: -1, second: 1})


def difference_name(first: str, second: str) -> str:
    return f"{second} minus {first}"
