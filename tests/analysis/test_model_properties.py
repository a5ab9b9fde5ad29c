"""What must hold for every model, on any data and any parameters."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from categorylab.analysis.fitting import predict
from categorylab.analysis.models import get_model
from categorylab.analysis.models.learners import Learner

pytestmark = pytest.mark.parametrize(
    "model",
    [
        "gcm",
        "gcm-single-feature",
        "bayesian",
        "disc-lm",
        "disc-lm-predictive",
        "prototype",
        "alcove",
        "rational",
    ],
)
seeded = settings(max_examples=25, derandomize=True, deadline=None, database=None)


@st.composite
def studies(draw, model, one_category=False):
    """A few people with histories of their own, and each one's parameters."""
    n_features = 1 if model == "bayesian" else draw(st.integers(1, 3))
    value = (
        st.sampled_from([0, 1])
        if "disc" in model or model == "rational"
        else st.integers(0, 20).map(lambda v: v / 20)
    )
    trial = st.tuples(
        st.sampled_from(["study", "learn", "test"]),
        st.sampled_from("A" if one_category else "AB"),
        st.tuples(*[value] * n_features),
    )
    rows, fits = [], []
    for person in "pqr"[: draw(st.integers(1, 3))]:
        last = ("learn", "A", draw(trial)[2])
        for phase, category, x in [*draw(st.lists(trial, max_size=12)), last]:
            row = {"participant": person, "phase": phase, "choice": None, "category": None}
            if phase != "test":
                row["category"] = category
            if phase != "study":
                row["choice"] = "not-A" if one_category else "B"
            rows.append(row | {f"x{d + 1}": v for d, v in enumerate(x)})
        fits.append({"participant": person})
        for name, parameter in get_model(model).parameters_for(n_features).items():
            numbers = st.integers if parameter.scale == "category" else st.floats
            if (name == "w1" and n_features > 1) or not parameter.weight:
                fits[-1][name] = draw(numbers(*parameter.bounds))
    return pd.DataFrame(rows), pd.DataFrame(fits)


def any_study(model):
    return st.one_of(studies(model), studies(model, model in ("gcm", "bayesian", "prototype")))


@seeded
@given(data=st.data())
def test_probabilities_are_in_range(model, data):
    trials, fits = data.draw(any_study(model))
    assert predict(trials, model, fits)[trials["phase"] != "study"].between(0, 1).all()


@seeded
@given(data=st.data())
def test_swapping_the_labels_mirrors_the_prediction(model, data):
    trials, fits = data.draw(studies(model))
    swapped = trials.assign(category=trials["category"].map({"A": "B", "B": "A"}))
    mirrored = fits
    if "bias" in fits:
        mirrored = fits.assign(bias=1 - fits["bias"])
        fits = fits.assign(bias=1 - mirrored["bias"])
    total = predict(trials, model, fits) + predict(swapped, model, mirrored)
    np.testing.assert_allclose(total[trials["phase"] != "study"], 1, atol=1e-9)


@seeded
@given(data=st.data())
def test_a_batch_equals_learners_taken_one_trial_at_a_time(model, data):
    trials, fits = data.draw(any_study(model))
    batch, x = predict(trials, model, fits), trials.filter(regex="^x").to_numpy()
    one_category = (trials["choice"] == "not-A").any()
    for person, values in fits.set_index("participant").iterrows():
        learner = Learner(model, dict(values), x.shape[1], one_category)
        for row in trials[trials["participant"] == person].itertuples():
            if row.phase != "study":
                assert learner.p_a(x[row.Index]) == pytest.approx(batch[row.Index], abs=1e-7)
            if row.phase != "test":
                learner.observe(x[row.Index], row.category)
