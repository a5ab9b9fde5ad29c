"""Choosing the rows of a table by rules such as `task=response` and `phase!=practice`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from categorylab.analysis.data.cells import FLAGS, NUMBER, folded, shown
from categorylab.analysis.data.table_files import column_key
from categorylab.analysis.data.trials import is_feature
from categorylab.analysis.errors import AnalysisError


@dataclass(frozen=True)
class Rule:
    column: str
    values: frozenset[str]
    wanted: bool

    @classmethod
    def parse(cls, text: str) -> "Rule":
        """`COLUMN=V1,V2` or `COLUMN!=V1,V2`. No value stands for an empty cell."""
        column, equals, values = text.partition("=")
        if not equals:
            raise AnalysisError(f"Write `keep=` as COLUMN=VALUE or COLUMN!=VALUE, not {text!r}.")
        spellings = frozenset(map(folded, [values, *values.split(",")]))
        return cls(column_key(column.removesuffix("!")), spellings, not column.endswith("!"))

    def holds(self, column: pd.Series) -> np.ndarray:
        codes, values = pd.factorize(column)
        named = set(map(self._meaning, self.values))
        listed = [self._meaning(spelling) in named for spelling in (*map(folded, values), "")]
        return np.array(listed)[codes] == self.wanted

    def _meaning(self, spelling: str) -> str | float | bool:
        """A feature's -99 is -99.0 and false is FALSCH, but participant 007 is not 7."""
        if self.column in ("included", "simulated"):
            return FLAGS.get(spelling, spelling)
        number = spelling.replace(",", ".").replace("−", "-")
        return (
            float(number) if is_feature(self.column) and re.fullmatch(NUMBER, number) else spelling
        )


def matching_rows(
    table: pd.DataFrame, keep: Sequence[str], name: str, header: Sequence[str] = ()
) -> np.ndarray:
    """A mask of the rows that meet every rule. Meeting none is an error about `name`."""
    kept = np.ones(len(table), bool)
    for text in keep:
        rule = Rule.parse(text)
        if rule.column not in table:
            asked = text.partition("=")[0].removesuffix("!")
            raise AnalysisError(
                f"{name} has no column `{asked}` to choose rows by, "
                f"only {', '.join(header or table.columns)}."
            )
        before = kept
        kept = kept & rule.holds(table[rule.column])
        if not kept.any():
            values = ", ".join(map(shown, table[rule.column][before].unique()[:12]))
            raise AnalysisError(f"{name}: no row has {text}. That column holds {values}.")
    return kept


def chosen_participants(
    participants: pd.DataFrame, keep: Sequence[str], before: pd.Series, after: pd.Series
) -> pd.DataFrame:
    """The people left when `keep` has cut the trials' participant column from `before` to `after`.

    Someone without trials stays if they meet the rules that this table can answer.
    """
    kept = ~participants["participant"].isin(before.unique()).to_numpy()
    for rule in map(Rule.parse, keep):
        if rule.column in participants:
            kept &= rule.holds(participants[rule.column])
    kept |= participants["participant"].isin(after.unique()).to_numpy()
    return participants[kept].reset_index(drop=True)
