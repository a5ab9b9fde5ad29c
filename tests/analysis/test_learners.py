import numpy as np
import pytest

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.models import Learner, crowd_p_a, draw_parameters, probabilities
from tests.analysis.model_data import TWELVE, B, curve, plankton

LOPSIDED_FOUR = [0.21, 0.23, 0.25, 0.43]


def test_a_default_disc_lm_learner_needs_a_human_number_of_trials():
    lengths = []
    for seed in range(5):
        trials, learner, errors = (
            plankton(trials=800, seed=seed),
            Learner("disc-lm", {}, 3, False),
            [],
        )
        for x, category in zip(
            trials.filter(regex="^x").to_numpy(), trials["category"], strict=True
        ):
            errors.append((learner.p_a(x) > 0.5) != (category == "A"))
            learner.observe(x, category)
            if len(errors) >= 200 and sum(errors[-200:]) <= 4:
                break
        lengths.append(len(errors))
    assert 250 < np.median(lengths) < 500  # people's median was 338


@pytest.mark.parametrize("model", ["gcm", "gcm-scaled-threshold", "bayesian", "bayesian-strong"])
@pytest.mark.parametrize("a", [LOPSIDED_FOUR, TWELVE])
@pytest.mark.parametrize("b", [B, []])
def test_default_line_learners_are_accurate_inside_a_and_graded_outside(model, a, b):
    assert curve(model, {}, a, b, [0.25, 0.3, 0.35, 0.4]).mean() > 0.95
    outside = curve(model, {}, a, b, list(np.arange(45, 100, 5) / 100))
    assert ((outside > 0.1) & (outside < 0.9)).any()
    assert outside[-1] < 0.1


@pytest.mark.parametrize(("model", "name"), [("gcm", "specificity"), ("bayesian", "theta")])
def test_a_crowd_equals_its_members(model, name, monkeypatch):
    monkeypatch.setattr("categorylab.analysis.models.learners.TRIALS_AT_ONCE", 20)
    rng = np.random.default_rng(0)
    examples, values, probes = rng.random((5, 6, 1)), rng.random(5), rng.random((4, 1))
    crowd = crowd_p_a(model, {name: values}, examples, [True] * 4 + [False] * 2, probes, False)
    for own, value, found in zip(examples[..., 0].tolist(), values, crowd, strict=True):
        assert found == pytest.approx(curve(model, {name: value}, own[:4], own[4:], probes[:, 0]))


def test_a_learner_refuses_what_it_cannot_learn():
    with pytest.raises(AnalysisError, match="one feature"):
        Learner("bayesian", {}, 3, False)
    with pytest.raises(AnalysisError, match="binary"):
        Learner("disc-lm", {}, 1, False).observe([0.21], "A")
    with pytest.raises(AnalysisError, match="'B' is not one of"):
        Learner("gcm", {}, 1, True).observe([0.21], "B")
    with pytest.raises(AnalysisError, match="2 features"):
        Learner("gcm", {}, 2, False).p_a([0.21])


@pytest.mark.parametrize("shared_sequence", [False, True])
def test_planned_sequences_give_what_learners_do(shared_sequence):
    rng = np.random.default_rng(0)
    x, labels = rng.random((3, 50, 2)), rng.integers(-1, 4, (3, 50))
    asked, steep = rng.random((3, 50)) < 0.7, [3, 6, 9]
    if shared_sequence:
        x, labels, asked = x[0], labels[0], asked[0]
    found = probabilities("gcm", {"specificity": steep}, x, labels, 4, asked)
    for person, specificity in enumerate(steep):
        own = (x, labels, asked) if shared_sequence else (x[person], labels[person], asked[person])
        learner = Learner("gcm", {"specificity": specificity}, 2, n_categories=4)
        for stimulus, label, wanted, p in zip(*own, found[person], strict=True):
            expected = learner.probabilities(stimulus) if wanted else [np.nan] * 4
            assert p == pytest.approx(expected, nan_ok=True)
            if label >= 0:
                learner.observe(stimulus, "ABCD"[label])


def test_drawn_values_follow_the_stimulis_units():
    x = np.random.default_rng(0).integers(0, 2, (20, 3))
    unit, wide = (
        draw_parameters("gcm", each, 2, np.random.default_rng(1), {"w1": 0.5}, ["lapse"])
        for each in (x, 100 * x)
    )
    assert set(unit) == {"specificity", "w1", "w2", "w3", "threshold", "lapse"}
    assert (unit["w1"], unit["w2"] + unit["w3"]) == (0.5, pytest.approx(0.5))
    assert wide == pytest.approx(unit | {"specificity": unit["specificity"] / 100})
