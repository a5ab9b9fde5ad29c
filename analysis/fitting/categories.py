"""Who was taught one category, and who two."""

import numpy as np
import pandas as pd

from categorylab.analysis.data.trials import counted

# With this many labels in a condition and no B among them, B is not merely yet to come.
ENOUGH_LABELS = 20


def taught_one_category(trials: pd.DataFrame, person: np.ndarray) -> np.ndarray:
    """For each person of a canonical table; `person` numbers its rows from 0."""

    def count(mask: pd.Series) -> np.ndarray:
        return np.bincount(person[mask.to_numpy()], minlength=person.max(initial=-1) + 1)

    is_test = trials["phase"] == "test"
    labels, labels_b = count(~is_test), count(trials["category"].isin(["B"]))
    # Without examples, the answers are all there is to go by.
    only_a = (labels_b == 0) & ((labels > 0) | (count(trials["choice"].isin(["B"])) == 0))
    if not only_a.any():
        return only_a
    # Someone who left a learning task before any B came up still had two categories.
    condition = pd.factorize(trials["condition"].iloc[np.unique(person, return_index=True)[1]])[0]
    has_no_b = (np.bincount(condition, labels_b) == 0) & (
        np.bincount(condition, labels) >= ENOUGH_LABELS
    )
    return only_a & (
        (count(trials["phase"] == "learn") == 0)
        | (count(trials["choice"].isin(["not-A"])) > 0)
        | (has_no_b[condition] & (count(is_test) > 0))
    )


def category_notes(trials: pd.DataFrame) -> list[str]:
    """A sentence if anyone's B is read as not-A."""
    person = pd.factorize(trials["participant"])[0]
    chose_b = np.unique(person[trials["choice"].isin(["B"]).to_numpy()])
    if not (n := int(taught_one_category(trials, person)[chose_b].sum())):
        return []
    return [
        f"{counted(n, 'participant')} saw only examples of A, yet answered B. The models take "
        "this as a task with one category, where B means not-A. If B was taught too, add its "
        "examples to the data as study rows."
    ]
