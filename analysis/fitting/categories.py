"""Which categories each person had to choose among."""

import numpy as np
import pandas as pd

from categorylab.analysis.data.trials import LETTERS

# With this many labels a category in a condition, one that is missing is not merely yet to come.
ENOUGH_LABELS = 10


class Categories:
    """For a canonical table, whose rows `person` numbers from 0.

    A person has the categories of their condition, as some may not have come up before they left.
    """

    def __init__(self, trials: pd.DataFrame, person: np.ndarray) -> None:
        def count(mask: pd.Series | np.ndarray) -> np.ndarray:
            return np.bincount(person[np.asarray(mask)], minlength=len(condition))

        def by_condition(letter: np.ndarray) -> np.ndarray:
            found = np.zeros((condition.max() + 1, len(LETTERS)), bool)
            found[condition[person[letter >= 0]], letter[letter >= 0]] = True
            return found[condition]

        first_rows = np.unique(person, return_index=True)[1]
        condition = pd.factorize(trials["condition"].iloc[first_rows])[0]
        category, choice = (_letters(trials[name]) for name in ("category", "choice"))
        is_test, not_a = (trials["phase"] == "test").to_numpy(), trials["choice"].isin(["not-A"])
        labels = np.bincount(condition, count(~is_test))[condition]
        self.shown = by_condition(np.where(is_test, -1, category))
        used = by_condition(category) | by_condition(choice)

        # Without examples, the answers are all there is to go by.
        only_a = (count(category > 0) == 0) & ((count(~is_test) > 0) | (count(choice > 0) == 0))
        no_other = ~by_condition(category)[:, 1:].any(axis=1) & (labels >= 2 * ENOUGH_LABELS)
        self.only_one = only_a & (
            (count(trials["phase"] == "learn") == 0)
            | (count(not_a | trials["category"].isin(["not-A"])) > 0)
            | (no_other & (count(is_test) > 0))
        )

        up_to = (used * np.arange(1, len(LETTERS) + 1)).max(axis=1, initial=2)
        complete = (labels >= ENOUGH_LABELS * up_to) & (used.sum(axis=1) > 1)
        first = np.arange(len(LETTERS)) < np.where(self.only_one, 2, up_to)[:, None]
        self.used = np.where((complete & ~self.only_one)[:, None], used, first)
        self.n = np.where(self.only_one, 1, self.used.sum(axis=1))
        number = self.used.cumsum(axis=1) - 1
        # Each row's label and response, numbered among the person's categories; −1 for none.
        self.label = np.where(is_test | (category < 0), -1, number[person, category])
        self.response = np.where(choice < 0, -1, number[person, choice])
        self.response[not_a.to_numpy() & (self.n[person] <= 2)] = 1
        self.chose_other = count(choice > 0) > 0


def _letters(column: pd.Series) -> np.ndarray:
    """0 for A, 1 for B, …, and −1 for anything else."""
    codes, found = pd.factorize(column, use_na_sentinel=False)
    return pd.Index(LETTERS).get_indexer(found)[codes]
