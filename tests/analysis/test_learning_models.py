"""The GCM's decay, prototypes, ALCOVE and the rational model, against plain loops and papers."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

import categorylab as cl
from categorylab.analysis.fitting import evolution, fit
from tests.analysis import plain_models as plain
from tests.analysis.model_data import gratings, plankton, respond

WEIGHTS = {"w1": 0.5, "w2": 0.3, "w3": 0.2}
ALCOVE = {"specificity": 3, "phi": 2, "learning_rate": 0.2, "attention_rate": 0.05}
TYPES = ["AAAABBBB", "AABBBBAA", "AAABBABB", "AAABABBB", "AAABBBBA", "ABBABAAB"]


@pytest.mark.parametrize("k", [2, 12])
@pytest.mark.parametrize(
    ("model", "values", "binary"),
    [
        ("gcm", {"specificity": 5}, True),
        ("gcm", {"specificity": 5, "decay": 0.3}, True),
        ("gcm", {"specificity": 600, "decay": 0.01}, False),
        ("prototype", {"specificity": 5}, False),
        ("alcove", ALCOVE, True),
        ("alcove", ALCOVE, False),
        ("rational", {"coupling": 0.5, "feature_prior": 0.5, "label_prior": 0.2}, True),
        ("rational", {"coupling": 0.1, "feature_prior": 2, "label_prior": 2}, True),
    ],
)
def test_models_match_their_plain_loops(model, values, binary, k):
    rng = np.random.default_rng(k)
    x, labels = rng.random((2, 300, 3)), rng.integers(k, size=(2, 300))
    x, weighted = x.round() if binary else x, model in ("gcm", "prototype")
    found = cl.probabilities(model, values | WEIGHTS if weighted else values, x, labels, k)
    values = values | ({"weights": list(WEIGHTS.values())} if weighted else {})
    for person in range(2):
        expected = getattr(plain, model)(x[person], labels[person], k, **values)
        np.testing.assert_allclose(found[person], expected, atol=1e-8)


def test_alcove_gives_the_six_types_curves(shared):
    rng, errors = np.random.default_rng(0), []
    values = dict(zip(ALCOVE, (5.8219, 1.9539, 0.0754, 0.9856), strict=True))
    order = rng.permuted(np.tile(np.arange(16) % 8, (400, 16, 1)), axis=2).reshape(400, -1)
    for categories in TYPES:
        labels = (np.array(list(categories)) == "B")[order].astype(int)
        p = cl.probabilities("alcove", values, order[..., None] >> [2, 1, 0] & 1, labels, 2)
        errors.append(np.abs(p[..., 1] - labels).reshape(400, 16, 16).mean(axis=(0, 2)))
    human = pd.read_csv(shared("nosofsky1994_errors.csv"))
    human = human.pivot(index="type", columns="block", values="error").to_numpy()
    assert ((errors - human) ** 2).sum() == pytest.approx(0.144, abs=0.006)


def test_alcove_reaches_everyones_reference_fit(shared):
    trials = pd.read_csv(shared("jarecki_exp1_trials.csv"))
    fits, reference = fit(trials, "alcove"), pd.read_csv(shared("jarecki_exp1_alcove_fits.csv"))
    assert (fits["log_likelihood"] - reference["log_likelihood"]).min() > -0.1
    (x, labels, choices), *_ = plain.sequences(trials)
    p = plain.alcove(x, labels, 2, **fits.loc[0, list(ALCOVE)])
    assert fits["log_likelihood"][0] == pytest.approx(plain.log_likelihood(p, choices))


def test_the_search_matches_a_long_global_one_where_the_likelihood_jumps(shared):
    trials = pd.read_csv(shared("jarecki_exp1_trials.csv")).query("participant <= 2109")
    ranges = {"coupling": (0.01, 0.99), "feature_prior": (0.01, 10), "label_prior": (0.01, 10)}

    def loss(logs, x, labels, choices):
        values = dict(zip(ranges, np.exp(logs), strict=True))
        return [
            -plain.log_likelihood(p, choices)
            for p in cl.probabilities("rational", values, x, labels, 2)
        ]

    fits = fit(trials, "rational")
    options = {"rng": 0, "popsize": 30, "maxiter": 60, "tol": 1e-5, "polish": False}
    for person, found in zip(plain.sequences(trials), fits["log_likelihood"], strict=True):
        best = optimize.differential_evolution(
            loss,
            np.log(list(ranges.values())),
            person,
            vectorized=True,
            updating="deferred",
            **options,
        )
        assert -found < best.fun + 0.1


class Rule:
    """Its likelihood is a staircase in `edge`."""

    def __init__(self, n_features, n_categories, edge, sure):
        self.edge, self.sure = edge, sure

    def predict(self, x):
        return [self.sure, 1 - self.sure][:: 1 if x[0] < self.edge else -1]

    def learn(self, x, category):
        pass


def test_a_researchers_rough_model_is_found_to_be_so():
    parameters = [
        cl.Parameter("edge", 0.37, (0, 1), True),
        cl.Parameter("sure", 0.8, (0.5, 1), True),
    ]
    model = cl.Model("rule", Rule, parameters)
    trials = respond(gratings(2, 60), model, {})
    fits = fit(trials, model)
    for (x, _, choices), found in zip(plain.sequences(trials), fits["log_likelihood"], strict=True):
        hits = max(((x[:, 0] > edge) == choices).sum() for edge in x[:, 0])
        best = hits * np.log(hits / 60) + (60 - hits) * np.log(1 - hits / 60)
        assert found == pytest.approx(best, abs=1e-3)


def test_a_rough_fit_depends_on_neither_company_nor_workers():
    trials = respond(plankton(3, 100), "alcove", {})
    together, alone = fit(trials, "alcove", workers=2), fit(trials[200:], "alcove", workers=1)
    pd.testing.assert_frame_equal(together, fit(trials, "alcove", workers=1), check_exact=True)
    assert together["log_likelihood"][2] == pytest.approx(alone["log_likelihood"][0], abs=1e-4)


def test_an_optimum_that_no_second_search_reaches_is_flagged(monkeypatch):
    trials = respond(plankton(1, 100), "rational", {})
    assert "not converged" not in fit(trials, "rational")["flags"][0]
    monkeypatch.setattr(evolution, "ROUNDS", ())
    assert "not converged" in fit(trials, "rational")["flags"][0]


@pytest.mark.parametrize(
    ("model", "truth", "free"),
    [
        ("gcm", {"specificity": 8, "w1": 0.7, "decay": 0.1}, ["decay"]),
        ("prototype", {"specificity": 8, "w1": 0.7}, []),
        ("alcove", {"specificity": 6, "phi": 3, "learning_rate": 0.1}, []),
    ],
)
def test_a_pool_recovers_known_parameters(model, truth, free):
    trials = respond(gratings(150, 60, n_categories=3), model, truth)
    fix = {"attention_rate": 0.1} if model == "alcove" else {}
    (row,) = fit(trials, model, free=free, fix=fix, pooled=True).iloc
    assert dict(row[list(truth)]) == pytest.approx(truth, rel=0.15)


def test_numba_is_loaded_only_for_the_models_that_need_it():
    script = (
        "import sys, categorylab as cl; cl.list_models(); cl.Learner('gcm', {}, 1).p_a([0]);"
        "sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_prototype_that_lapses_is_found_also_where_it_has_sharpened_to_a_step(shared):
    trials = pd.read_csv(shared("jarecki_exp1_trials.csv")).query(
        "participant < 2118 & trial < 250"
    )
    rng = np.random.default_rng(0)
    tried = dict(zip(WEIGHTS, rng.dirichlet([1, 1, 1], 1000).T, strict=True))
    tried |= {"specificity": 10 ** rng.uniform(0, 3, 1000), "lapse": rng.random(1000)}
    fits = fit(trials, "prototype", free=["lapse"])
    for (x, labels, choices), found in zip(
        plain.sequences(trials), fits["log_likelihood"], strict=True
    ):
        p = cl.probabilities("prototype", tried, x, labels, 2)
        assert found > max(plain.log_likelihood(each, choices) for each in p) - 0.01
