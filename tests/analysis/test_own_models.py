"""A researcher's own model: the one in docs/models.md, and ones that go wrong."""

from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import categorylab as cl
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting import fitter
from tests.analysis.model_data import gratings, respond
from tests.documents import blocks

OWN = "my_lab.py:MODEL"


@pytest.fixture
def my_lab():
    Path("my_lab.py").write_text(blocks("models.md", "python")[-1], encoding="utf-8")


def model_that(predict):
    class Own:
        def __init__(self, n_features, n_categories, a):
            self.a, self.learned = a, []

        def learn(self, x, category):
            self.learned.append((*x, category))

    Own.predict = predict
    return cl.Model("own", Own, [cl.Parameter("a", 0.5, (0, 1), free=True)])


def test_a_file_is_fitted_alike_in_worker_processes(my_lab, monkeypatch):
    trials = respond(gratings(3, 200, n_categories=3), OWN, {"slope": 5})
    here = cl.fit(trials, OWN, workers=1)
    assert here["slope"].mean() == pytest.approx(5, rel=0.15)
    monkeypatch.setattr(fitter, "WORK_FOR_PROCESSES", 0)
    pd.testing.assert_frame_equal(cl.fit(trials, OWN, workers=2), here)


def test_a_file_serves_prediction_and_simulation_alike(my_lab):
    trials = gratings(1, 30)
    x, labels = trials[["x1", "x2"]].to_numpy(), trials["category"] == "B"
    means = [x[:-1][labels[:-1] == b].mean(axis=0) for b in (False, True)]
    a, b = (np.exp(-4 * np.abs(x[-1] - mean).sum()) for mean in means)
    learner = cl.Learner(OWN, {"slope": 4, "lapse": 0.2}, 2)
    for stimulus, category in zip(x[:-1], trials["category"], strict=False):
        learner.observe(stimulus, category)
    found = [
        learner.p_a(x[-1]),
        cl.predict(trials, f"{OWN}:slope=4,lapse=0.2", {}).iloc[-1],
        cl.probabilities(OWN, {"slope": 4, "lapse": 0.2}, x, labels, 2)[-1, 0],
    ]
    assert found == pytest.approx([0.1 + 0.8 * a / (a + b)] * 3)


def test_a_learner_is_handed_only_its_own_past():
    seen = []

    def spy(self, x):
        seen.append((x.base, tuple(x), list(self.learned)))
        return [1, 1]

    trials = gratings(2, 5).drop(index=9)
    cl.predict(trials, model_that(spy), {})
    rows = [(row.x1, row.x2, int(row.category == "B")) for row in trials.itertuples()]
    expected = [(None, row[:2], rows[i // 5 * 5 : i]) for i, row in enumerate(rows)]
    assert sorted(seen, key=itemgetter(1)) == sorted(expected, key=itemgetter(1))


def test_predictions_that_are_not_numbers_are_no_fit():
    trials = gratings(2, 20)
    trials.loc[25, "x1"] = 0
    fits = cl.fit(trials, model_that(lambda self, x: [self.a * x[0] / x[0], 1 - self.a]))
    assert list(fits["not_fitted"]) == ["", "the model's predictions are not numbers"]
    assert fits["a"][0] == pytest.approx((trials["choice"][:20] == "A").mean(), abs=1e-3)
    assert fits.loc[1, ["a", "bic"]].isna().all()
    with pytest.raises(AnalysisError, match="not numbers"):
        cl.Learner(model_that(lambda self, x: [-1, 2]), {}, 1).p_a([0])


@pytest.mark.parametrize(
    ("predict", "message"),
    [
        (lambda self, x: [np.nan, 1], "Nobody could be fitted: .* not numbers"),
        (lambda self, x: [1 / 0, 1], "Nobody could be fitted"),
        (lambda self, x: 0.5, "must give 2 numbers"),
        (lambda self, x: self.b, r"own failed: AttributeError.*test_own_models.py, line \d+"),
    ],
)
def test_a_broken_model_is_named(predict, message):
    with pytest.raises(AnalysisError, match=message):
        cl.fit(gratings(1, 5), model_that(predict))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("other.py:MODEL", "", "no file other.py"),
        ("my_lab.py:Prototypes", "", "no Model called 'Prototypes'.*my_lab.py:MODEL"),
        ("my_lab.py", "", "Its models are: my_lab.py:MODEL"),
        (OWN, "oops", r"NameError.*my_lab.py, line \d+"),
        (OWN, "cl.Model('old', lambda batch, values: 0.5, [])", "class with the methods"),
    ],
)
def test_a_file_that_cannot_be_used_is_named(my_lab, name, text, message):
    with Path("my_lab.py").open("a", encoding="utf-8") as file:
        file.write(f"\n{text}\n")
    with pytest.raises(AnalysisError, match=message):
        cl.fit(gratings(1, 5), name)
