"""Cross-validation's folds. They divide the responses; the model learns from every trial."""

import numpy as np

from categorylab.analysis.fitting.responses import Rows

MOST_FOLDS = 100


def folds(
    rows: Rows, scored: np.ndarray, person: np.ndarray, k: int, seed: int
) -> list[tuple[Rows, Rows]]:
    """For each fold, the responses to fit and those held out.

    Each person's are dealt out evenly at random, and a row with a count is that many responses.
    """
    row = np.repeat(scored, rows.weight[scored].astype(int))
    row = row[np.lexsort((np.random.default_rng(seed).random(len(row)), person[row]))]
    held = [np.bincount(row[fold::k], minlength=len(person)).astype(float) for fold in range(k)]
    return [(rows._replace(weight=rows.weight - own), rows._replace(weight=own)) for own in held]
