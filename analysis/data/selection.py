"""Choosing the rows of a table by rules such as `task=response` and `phase!=practice`."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from categorylab.analysis.data.cells import FLAGS, NUMBER, folded, shown
from categorylab.analysis.data.table_files import column_key
from categorylab.analysis.data.trials import is_feature
from categorylab.analysis.errors import AnalysisError


def _column(rule: str) -> str:
    if "=" not in rule:
        raise AnalysisError(f"Write `keep=` as COLUMN=VALUE or COLUMN!=VALUE, not {rule!r}.")
    return rule.partition("=")[0].removesuffix("!")


def _holds(rule: str, column: pd.Series) -> np.ndarray:
    """For `COLUMN=V1,V2` or `COLUMN!=V1,V2`. No value stands for an empty cell."""

    def meaning(value: object) -> str | float | bool:
        """A feature's -99 is -99.0 and false is FALSCH, but participant 007 is not 7."""
        word = folded(value)
        if column.name in ("included", "simulated"):
            return FLAGS.get(word, word)
        number = word.replace(",", ".").replace("−", "-")
        return float(number) if is_feature(column.name) and re.fullmatch(NUMBER, number) else word

    name, _, values = rule.partition("=")
    named, (codes, held) = set(map(meaning, [values, *values.split(",")])), pd.factorize(column)
    return np.array([meaning(value) in named for value in (*held, "")])[codes] != name.endswith("!")


def matching_rows(
    table: pd.DataFrame, keep: Sequence[str], name: str, header: Sequence[str] = ()
) -> np.ndarray:
    """A mask of the rows that meet every rule. Meeting none is an error about `name`."""
    kept = np.ones(len(table), bool)
    for rule in keep:
        if (column := table.get(column_key(_column(rule)))) is None:
            raise AnalysisError(
                f"{name} has no column `{_column(rule)}` to choose rows by, "
                f"only {', '.join(header or table.columns)}."
            )
        before, kept = kept, kept & _holds(rule, column)
        if not kept.any():
            values = ", ".join(map(shown, column[before].unique()[:12]))
            raise AnalysisError(f"{name}: no row has {rule}. That column holds {values}.")
    return kept


def chosen_participants(
    participants: pd.DataFrame, keep: Sequence[str], before: pd.Series, after: pd.Series
) -> pd.DataFrame:
    """The people left when `keep` has cut the trials' participant column from `before` to `after`.

    Someone without trials stays if they meet the rules that this table can answer.
    """
    kept = ~participants["participant"].isin(before.unique()).to_numpy()
    for rule in keep:
        if (key := column_key(_column(rule))) in participants:
            kept &= _holds(rule, participants[key])
    kept |= participants["participant"].isin(after.unique()).to_numpy()
    return participants[kept].reset_index(drop=True)
