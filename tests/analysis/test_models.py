"""The models against reference values, direct calculations and the papers' predictions."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate

from categorylab.analysis.data.trials import prepare_trials
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting import belief, predict
from categorylab.analysis.models import probabilities
from tests.analysis import plain_models as plain
from tests.analysis.model_data import FOUR, TESTS, TWELVE, B, curve, lines, plankton

BETWEEN = [0.45, 0.5, 0.55, 0.6, 0.65, 0.7]


def test_bayesian_matches_adaptive_integration(shared):
    reference = pd.read_csv(shared("bayesian_generalization_values.csv"))
    for (n_a, theta, phi), rows in reference.groupby(["n_a", "theta", "phi"]):
        a, values = FOUR if n_a == 4 else TWELVE, {"theta": theta, "phi": phi}
        for column, model, b in [
            ("one_category", "bayesian", []),
            ("two_category", "bayesian", B),
            ("two_category_base_rate", "bayesian-base-rates", B),
        ]:
            found = curve(model, values, a, b, list(rows["y"]))
            assert found == pytest.approx(rows[column].to_numpy(), abs=1e-8)


def test_models_match_the_published_curves(shared):
    reference = pd.read_csv(shared("hendrickson_model_curves.csv"))
    settings = {
        "gcm": ("gcm", {"specificity": 10, "threshold": 1}),
        "bayes": ("bayesian-strong-base-rates", {"pseudo_count": 0}),
    }
    for (model, task, n_a), rows in reference.groupby(["model", "task", "n_a"]):
        a = [0.21, 0.25, 0.35, 0.43] if n_a == 4 else TWELVE
        found = curve(*settings[model], a, B if task == "categorization" else [], list(rows["y"]))
        assert found == pytest.approx(rows["p_a"].to_numpy(), abs=1e-4)


def test_disc_lm_matches_reference_predictions(shared):
    reference = pd.read_csv(shared("disc_lm_predictions.csv"))
    trials = pd.read_csv(shared("jarecki_exp1_trials.csv")).query("participant == 2106")
    for delta, rows in reference.groupby("delta"):
        at = rows["trial"] - 1
        for column, model, pi in [
            ("p_a_cci", "disc-lm", 1),
            ("p_a_flex", "disc-lm", 0),
            ("p_a_cci_predictive", "disc-lm-predictive", 1),
            ("p_a_flex_predictive", "disc-lm-predictive", 0),
        ]:
            found = predict(trials, model, {"pi": pi, "delta": delta})[at]
            assert list(found) == pytest.approx(list(rows[column]), abs=1e-5)
        expected = 1 / (1 + np.exp(-rows["log_bf_cci_vs_flex"]) * 0.1 / 0.9)
        assert list(belief(trials, 0.9, delta)[at]) == pytest.approx(
            list(expected), rel=1e-5, abs=0
        )


@pytest.mark.parametrize(("features", "delta", "n"), [(1, 1, 5), (5, 0.1, 12), (10, 1, 900)])
def test_disc_lm_matches_the_papers_sampling(features, delta, n):
    rng = np.random.default_rng(features)
    is_a = rng.random(n) < 0.5
    x = rng.random((n, features)) < np.where(is_a, 0.9, 0.1)[:, None]
    trials = pd.DataFrame(x.astype(int), columns=[f"x{d + 1}" for d in range(features)])
    trials = trials.assign(participant="p", category=np.where(is_a, "A", "B"), choice="B")
    strengths = []
    for own in (x[:-1][is_a[:-1]], x[:-1][~is_a[:-1]]):
        alike = (own == x[-1]).sum(axis=0)
        likelihood = rng.beta(alike + delta, len(own) - alike + delta, (200_000, features))
        strengths.append(rng.gamma(len(own) + delta, size=200_000) * likelihood.prod(axis=1))
    sampled = strengths[0] / sum(strengths)
    found = predict(trials, "disc-lm", {"pi": 1, "delta": delta}).iloc[-1]
    assert found == pytest.approx(sampled.mean(), abs=4 * sampled.std() / 200_000**0.5 + 1e-5)


@pytest.mark.parametrize("n", [1, 2, 3, 50, 500])
@pytest.mark.parametrize(("theta", "phi"), [(1, 1), (0.3, 1), (0.02, 2.5), (0.7, 1 + 1e-9)])
def test_bayesian_matches_quadrature_for_few_and_many_examples(n, theta, phi):
    a = list(np.linspace(0.3, 0.5, n))

    def mass(low, high):
        def density(size):
            placements = min(size - (high - low), low, 1 - high, 1 - size)
            likelihood = ((1 - theta + theta / size) / (1 - theta + theta / 0.2)) ** n
            return placements * size ** (phi - 1) * likelihood

        corners = [high, 1 - low]
        return integrate.quad(density, high - low, 1, points=corners, epsabs=0, epsrel=1e-11)[0]

    tests = [0.01, 0.298, 0.3, 0.501, 0.55, 0.99]
    expected = [mass(min(y, a[0]), max(y, a[-1])) / mass(a[0], a[-1]) for y in tests]
    found = curve("bayesian", {"theta": theta, "phi": phi}, a, [], tests)
    assert found == pytest.approx(expected, rel=1e-7, abs=0)


def test_bayesian_takes_the_limit_for_identical_examples_and_at_the_edges():
    assert curve("bayesian-strong", {}, [0.4] * 5, [], [0.3, 0.4]) == pytest.approx([0, 1])
    assert curve("bayesian-weak", {}, [0.4] * 5, [], [0.3, 0.7]) == pytest.approx([0.75, 0.5])
    assert curve("bayesian-weak", {}, [0.0], [], [0, 0.25, 1]) == pytest.approx(
        [1, 0.75, 0], abs=1e-5
    )
    far_apart = curve("bayesian-strong", {}, [0.1, 0.11] * 250, [0.89, 0.9] * 250, [0.4, 0.5, 0.6])
    assert far_apart == pytest.approx([1, 0.5, 0], abs=1e-6)


@pytest.mark.parametrize("distinct_stimuli", [6, 1000])
def test_gcm_matches_its_equation_through_mixed_phases(distinct_stimuli):
    rng = np.random.default_rng(1)
    x, category = rng.choice(rng.normal(size=(distinct_stimuli, 3)), 80), rng.choice(["A", "B"], 80)
    category[:2] = ["A", "B"]
    phase = np.array(["study"] * 2 + list(rng.choice(["study", "learn", "test"], 78)))
    trials = pd.DataFrame(x, columns=["x1", "x2", "x3"]).assign(
        participant="p",
        phase=phase,
        category=np.where(phase == "test", None, category),
        choice=np.where(phase == "study", None, "A"),
    )
    values = {"specificity": 0.8, "w1": 0.5, "w2": 0.2, "r": 2, "q": 1.5, "gamma": 2, "bias": 0.3}
    found = predict(trials, "gcm", values | {"lapse": 0.1})
    assert (found.isna() == (phase == "study")).all()
    for t in np.flatnonzero(phase != "study"):
        similarity = np.exp(-0.8 * ((x[:t] - x[t]) ** 2 @ [0.5, 0.2, 0.3]) ** 0.75)
        a, b = (similarity[(category[:t] == c) & (phase[:t] != "test")].sum() ** 2 for c in "AB")
        assert found[t] == pytest.approx(0.05 + 0.9 * 0.3 * a / (0.3 * a + 0.7 * b))


def test_a_steep_gcm_follows_the_nearest_example():
    assert curve("gcm", {"specificity": 1e5}, tests=[0.05, 0.55, 0.6]) == pytest.approx([1, 1, 0])


def test_many_values_at_once_give_the_gcm_of_a_plain_loop():
    ((x, labels, _),) = plain.sequences(plankton(trials=80))
    weights, steepness = np.array([0.5, 0.3, 0.2]), np.array([0.5, 8, 600, 1100, 1e5])
    given = dict(zip(("w1", "w2", "w3"), weights, strict=True))
    found = probabilities("gcm", given | {"specificity": steepness}, x, labels, 2)
    for p, specificity in zip(found[:3], steepness, strict=False):
        assert p == pytest.approx(plain.gcm(x, labels, 2, specificity, weights))
    # The plain loop underflows here, where only the nearest examples count.
    assert found[3:] == pytest.approx(found[[2, 2]])


def test_scaled_threshold_is_equation_13():
    strength = np.exp(-10 * np.abs(np.subtract.outer(TESTS, TWELVE))).sum(axis=1)
    found = curve("gcm-scaled-threshold", {"specificity": 10, "threshold": 0.5}, TWELVE, [])
    assert found == pytest.approx(strength / (strength + 0.5 * 12))


@pytest.mark.parametrize(
    ("model", "b", "direction"),
    [
        ("gcm", B, 1),
        ("gcm", [], 1),
        ("bayesian-strong", B, -1),
        ("bayesian-strong", [], -1),
        ("bayesian-weak", B, 0),
        ("bayesian-weak", [], 0),
        ("bayesian-weak-base-rates", B, 1),
    ],
)
def test_twelve_examples_expand_tighten_or_change_nothing(model, b, direction):
    change = curve(model, {}, TWELVE, b, BETWEEN) - curve(model, {}, FOUR, b, BETWEEN)
    assert (np.sign(change.round(10)) == direction).all()


@pytest.mark.parametrize(
    "model", ["gcm", "gcm-single-feature", "disc-lm", "disc-lm-predictive", "bayesian-base-rates"]
)
def test_no_model_reads_a_trials_own_or_later_feedback(model):
    trials = plankton(trials=40)
    if model.startswith("bayesian"):
        trials = trials.drop(columns=["x2", "x3"]).assign(x1=np.random.default_rng(0).random(40))
    before = predict(trials, model, {})
    for t in (0, 1, 5, 20):
        flipped = trials["category"].astype(str).map({"A": "B", "B": "A"})
        changed = trials.assign(category=np.where(trials.index < t, trials["category"], flipped))
        after = predict(changed, model, {})
        assert list(after[: t + 1]) == pytest.approx(list(before[: t + 1]), abs=1e-12)
        assert np.abs(after - before).max() > 0.01


def test_someone_who_left_before_any_b_still_had_two_categories():
    trials = pd.DataFrame({"participant": "p", "x1": [1, 1], "category": "A", "choice": "A"})
    assert predict(prepare_trials(trials), "gcm", {"bias": 0.3}).tolist() == pytest.approx(
        [0.3, 0.3]
    )


@pytest.mark.parametrize(
    ("model", "values", "message"),
    [
        ("sustain", {}, "no model 'sustain'.*gcm"),
        ("gcm:r", {}, "Write it like"),
        ("gcm", {"theta": 1}, "no parameter 'theta'.*specificity"),
        ("gcm", {"bias": 1.5}, "bias must be a number from 0 to 1, not 1.5"),
        ("gcm", {"specificity": float("nan")}, "specificity must be a number of 0 or more"),
        ("gcm", {"w1": 0.4}, "weights must sum to 1"),
        ("bayesian-weak", {"theta": 1}, "always has theta = 0"),
        ("disc-lm", {}, "does not apply: it needs binary features"),
    ],
)
def test_bad_models_and_values_are_named(model, values, message):
    with pytest.raises(AnalysisError, match=message):
        predict(lines(), model, values)


def test_models_match_the_reference_predictions(shared):
    reference = pd.read_csv(shared("model_predictions.csv"))
    for (file, person, model, text), rows in reference.groupby(list(reference.columns[:4])):
        trials = pd.read_csv(shared(file)).query(f"participant == {person}")
        values = {name: float(v) for name, v in (pair.split("=") for pair in text.split())}
        for column, expected in rows.filter(regex="^p_").dropna(axis="columns").items():
            found = predict(trials, model, values, column)[:40]
            assert list(found) == pytest.approx(list(expected), abs=1e-6), (model, text, column)
