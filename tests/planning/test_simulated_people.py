"""The short cuts give the people that bots give, screen by screen."""

import math

import numpy as np
import pytest
from scipy import stats

from categorylab.experiment_server.simulation.bot import Bot
from categorylab.experiment_server.simulation.crowds import BotCrowd, LineCrowd
from categorylab.experiment_server.simulation.offline import take_offline
from categorylab.experiment_server.simulation.population import Population, leaned
from categorylab.experiment_server.simulation.sessions import load, take
from categorylab.experiment_server.tasks.plankton.task import PlanktonTask

VALUES = np.array([0.45, 0.5, 0.55, 0.6, 0.65, 0.7])
LOSSES = {"careless": 0.15, "dropout": 0.1}


@pytest.mark.parametrize(
    ("study", "condition", "population"),
    [
        (
            "lines-sampling",
            "twelve-helpful",
            Population("gcm", {"twelve-helpful:specificity": (4, 15)}, leaning=1.5, **LOSSES),
        ),
        (
            "lines-generalization",
            "four-rating",
            Population("bayesian", {"theta": (0, 1), "noise": (0.1, 0.4)}, leaning=1, **LOSSES),
        ),
        (
            "lines-categorization",
            "four-choice",
            Population("gcm", choice_rule="max", slip=0.3, leaning=2, **LOSSES),
        ),
    ],
)
def test_a_crowd_agrees_in_distribution_with_bots(study, condition, population):
    study = load(study, None)
    condition = study.condition(condition)
    bots = BotCrowd(study, condition, population, VALUES).draw(1, 400)
    crowd = LineCrowd(study, condition, population, VALUES, 0).draw(1, 20_000)

    for fate in ("finished", "included"):
        slow, fast = getattr(bots, fate), getattr(crowd, fate)
        assert 0.3 < fast.mean() < 0.95
        assert stats.binomtest(slow.sum(), len(slow), fast.mean()).pvalue > 0.001
    slow, fast = bots.means[bots.included], crowd.means[crowd.included]
    for summary in (*np.eye(6), np.ones(6), np.arange(6) - 2.5):
        assert stats.ks_2samp((slow @ summary).round(9), (fast @ summary).round(9)).pvalue > 0.001
    assert slow.mean(axis=1).std() == pytest.approx(fast.mean(axis=1).std(), rel=0.12)


@pytest.mark.parametrize(
    "population",
    [
        Population("disc-lm", {"delta": (20, 90)}),
        Population("gcm", {"specificity": (3, 9)}, choice_rule="sample", leaning=0.5),
        Population("disc-lm", careless=1),
    ],
)
def test_a_plankton_session_is_the_one_that_a_bot_takes(population):
    study = load("plankton-probabilistic", None)
    study = study.model_copy(update={"design": study.design.model_copy(update={"max_trials": 900})})
    condition = study.conditions[0]
    for seed in range(2):
        task, bot = PlanktonTask(study, condition, seed), Bot(population, "plankton", seed)
        trials, ended_by = take_offline(task, bot)
        session = take(study, condition, population, seed, seconds_a_trial=0)
        assert [(t.stimulus, t.category, t.choice) for t in session.trials] == [
            (t.stimulus, t.category, t.choice) for t in trials
        ]
        assert (session.ended_by, session.included) == (ended_by, ended_by == "criterion")


def test_a_leaning_adds_to_the_log_odds_and_leaves_certainty():
    assert leaned(np.array([0, 0.25, 0.5, 1]), math.log(3)) == pytest.approx([0, 0.5, 0.75, 1])
