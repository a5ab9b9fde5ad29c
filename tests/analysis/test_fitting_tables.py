"""What the fitter makes of a table: its order, its number of categories and its open weights."""

import numpy as np
import pandas as pd
import pytest

from categorylab.analysis.fitting import belief, fit, predict
from tests.analysis.model_data import lines, plankton, respond


@pytest.mark.parametrize("index", [None, np.arange(40), np.arange(40) % 3])
def test_predictions_stay_on_the_callers_rows(index):
    trials, values = plankton(3, 20), {"pi": 0.7, "delta": 1}
    trials = trials.assign(p=predict(trials, "disc-lm", values), b=belief(trials, **values))
    some = trials[trials["participant"] != "p0000"].sample(frac=1, random_state=0)
    some = some if index is None else some.set_axis(index)
    found = some.assign(p=predict(some, "disc-lm", values), b=belief(some, **values))
    pd.testing.assert_frame_equal(found, some)
    assert list(found.loc[found["trial"] == 1, "b"]) == pytest.approx([0.7, 0.7])


@pytest.mark.parametrize(("model", "grid"), [("gcm:w1=1", {}), ("gcm", {"w1": [1]})])
def test_weights_with_nothing_to_share_are_not_parameters(model, grid):
    trials = plankton()
    (found,), (whole,) = (
        fits.itertuples()
        for fits in (fit(trials, model, grid=grid), fit(trials, "gcm:w1=1,w2=0,w3=0"))
    )
    assert (found.n_parameters, found.w2, found.w3, found.flags) == (1, 0, 0, whole.flags)
    assert found.bic == pytest.approx(np.log(60) - 2 * whole.log_likelihood)
    assert fit(trials, "gcm:w1=0.9")["n_parameters"][0] == 2


def test_b_means_not_a_where_only_a_was_studied():
    trials = respond(lines(b=[]), "bayesian", {"theta": 0.3})
    recoded = trials.replace({"choice": {"not-A": "B"}})
    assert (recoded["choice"] == "B").any()
    pd.testing.assert_frame_equal(
        fit(recoded, ["gcm", "bayesian"]), fit(trials, ["gcm", "bayesian"])
    )


@pytest.mark.parametrize(
    ("n_learned", "n_tests", "peer", "one_category"),
    [(3, 0, False, False), (3, 2, False, False), (25, 2, True, False), (25, 2, False, True)],
)
def test_b_may_be_yet_to_come_in_a_learning_task(n_learned, n_tests, peer, one_category):
    rows = [("p", "learn", "A", "B")] * n_learned + [("p", "test", None, "B")] * n_tests
    rows += [("q", "learn", "B", "A")] * peer
    trials = pd.DataFrame(rows, columns=["participant", "phase", "category", "choice"])
    p_a = predict(trials.assign(x1=0.3), "gcm", {"threshold": 3})
    # After one identical example of A: 1 / (1 + threshold), or a guess until B has come up.
    assert p_a[1] == pytest.approx(0.25 if one_category else 0.5)
