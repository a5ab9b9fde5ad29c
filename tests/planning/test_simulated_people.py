"""The short cuts give the people that answering screen by screen gives."""

import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from categorylab.analysis.models.people import People
from categorylab.experiment_server.simulation.population import Population
from categorylab.experiment_server.simulation.samplers import LineSampler, TaskSampler
from categorylab.experiment_server.simulation.sessions import load, take
from categorylab.experiment_server.simulation.trial_table import trial_table
from categorylab.experiment_server.tasks import task_type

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
def test_a_sampler_agrees_in_distribution_with_single_people(study, condition, population):
    study = load(study, None)
    condition = study.condition(condition)
    singly = TaskSampler(study, condition, population, VALUES).draw(1, 400)
    sampler = LineSampler(study, condition, population, VALUES, 0).draw(1, 20_000)

    for fate in ("finished", "included"):
        slow, fast = getattr(singly, fate), getattr(sampler, fate)
        assert 0.3 < fast.mean() < 0.95
        assert stats.binomtest(slow.sum(), len(slow), fast.mean()).pvalue > 0.001
    slow, fast = singly.means[singly.included], sampler.means[sampler.included]
    for summary in (*np.eye(6), np.ones(6), np.arange(6) - 2.5):
        assert stats.ks_2samp((slow @ summary).round(9), (fast @ summary).round(9)).pvalue > 0.001
    assert slow.mean(axis=1).std() == pytest.approx(fast.mean(axis=1).std(), rel=0.12)


@pytest.mark.parametrize(
    ("name", "population"),
    [
        ("plankton-probabilistic", Population("disc-lm", {"delta": (20, 90)})),
        ("plankton-stories", Population("gcm", {"specificity": (3, 9)}, leaning=0.5)),
        ("five-four", Population("gcm", {"specificity": 5})),
        ("gratings", Population("gcm", careless=1)),
    ],
)
def test_running_the_model_ahead_changes_no_answer(name, population, monkeypatch):
    study = load(name, None)
    ahead = take(study, study.conditions[0], population, 1)
    monkeypatch.setattr(task_type(study.task), "plan", lambda self, stage: None)
    stepwise = take(study, study.conditions[0], population, 1)
    assert len(ahead.trials) > 40
    assert [t.details | {"choice": t.choice} for t in ahead.trials] == [
        t.details | {"choice": t.choice} for t in stepwise.trials
    ]
    assert ahead.beliefs == pytest.approx(stepwise.beliefs, abs=1e-4)


def test_a_leaning_adds_to_the_log_odds_and_leaves_certainty():
    p_a = np.array([0, 0.25, 0.5, 1])
    beliefs = People(leaning=math.log(3)).believe(np.column_stack([p_a, 1 - p_a]))
    assert beliefs[:, 0] == pytest.approx([0, 0.5, 0.75, 1])


def test_maximisers_split_ties_and_slip_evenly():
    chances = People(slip=0.3).chances(np.array([[0.5, 0.3, 0.2], [0.4, 0.2, 0.4]]), True)
    assert chances == pytest.approx(np.array([[0.8, 0.1, 0.1], [0.45, 0.1, 0.45]]))


WORDS = """
task = "categories"
conditions = [{ name = "only", quota = 9 }]
exclusions = { catch_failures = 0 }

[design]
labels = ["Dax", "Wug", "Fep"]
keys = ["f", "g", "h"]
stimuli = { kind = "text" }
counterbalance = { labels = true }
items.old = [
    { name = "a", text = "fever", category = "A" },
    { name = "b", text = "cough", category = "B" },
    { name = "c", text = "rash", category = "C" },
]
items.new = [{ name = "n", text = "chills" }]

[design.phases.learn]
kind = "learn"
items = ["old"]
blocks = 12
feedback = "FEEDBACK"
deadline_ms = 1500
confidence = true
catch_trials = 4

[design.phases.memory]
kind = "test"
items = ["old", "new"]
blocks = 3
response = "old-new"
"""


@pytest.mark.parametrize("feedback", ["full", "right-or-wrong"])
def test_people_learn_items_without_features_and_grow_quick_and_sure(feedback):
    Path("words.toml").write_text(WORDS.replace("FEEDBACK", feedback))
    study = load("words", Path())
    people = {str(n): take(study, study.conditions[0], Population(), n) for n in range(40)}
    trials = trial_table(people)
    first, last = (trials.query(f"stage == 'learn' and block == {n}") for n in (1, 12))
    assert first["correct"].mean() < 0.45
    assert last["correct"].mean() > (0.9 if feedback == "full" else 0.4)
    assert last["rt_ms"].median() < first["rt_ms"].median()
    assert last["confidence"].mean() > first["confidence"].mean()
    assert 0.1 < first["timed_out"].mean() < 0.6
    assert trials["rt_ms"][trials["stage"] == "learn"].max() <= 1500
    assert trials["correct"][trials["stage"] == "memory"].mean() == pytest.approx(0.8, abs=0.06)
    assert all(person.included for person in people.values())
    guessers = [take(study, study.conditions[0], Population(careless=1), n) for n in range(20)]
    assert sum(guesser.included for guesser in guessers) <= 2
