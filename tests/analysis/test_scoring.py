"""Which trials a fit scores."""

import numpy as np
import pandas as pd

from categorylab.analysis.data.trials import prepare_trials
from categorylab.analysis.fitting.scoring import scored


def session(*stages):
    rows = [
        {"stage": name, "phase": phase, "criterion_window": window}
        for name, phase, n, window in stages
        for _ in range(n)
    ]
    return prepare_trials(
        pd.DataFrame(rows).assign(participant="p", x1=0.5, category="A", choice="B")
    )


def numbers(trials, skip_first=None, skip_last=None):
    return list(np.flatnonzero(scored(trials, skip_first, skip_last)) + 1)


def test_the_criterions_window_ends_with_the_learning_and_later_tests_are_scored():
    trials = session(("training", "learn", 6, 3), ("transfer", "test", 4, 3))
    assert numbers(trials) == numbers(trials.drop(columns="stage")) == [2, 3, 7, 8, 9, 10]
    assert numbers(trials, 0, 1) == list(range(1, 10))


def test_each_stage_has_its_own_window():
    trials = session(("one", "learn", 3, None), ("two", "learn", 4, 2), ("three", "learn", 3, 1))
    assert numbers(trials) == [2, 3, 4, 5, 8, 9]
