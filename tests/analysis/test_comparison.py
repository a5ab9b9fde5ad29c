import numpy as np
import pandas as pd
import pytest

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting import fit
from categorylab.analysis.stats.comparison import compare, summarise
from tests.analysis.model_data import FOUR, TESTS, TWELVE, lines, names, plankton, respond


def test_weights_and_winners():
    fits = pd.DataFrame(
        {
            "participant": list("ppqqrr"),
            "model": list("mnmnmn"),
            "n_trials": 10,
            "aic": [10, 10 + 2 * np.log(3), 7, 7, 5, np.nan],
            "bic": [9, 8, 9, 8, 5, np.nan],
        }
    )
    comparison = compare(fits)
    assert list(comparison["aic_weight"]) == pytest.approx([0.75, 0.25, 0.5, 0.5, 1])
    summary = summarise(comparison)[["model", "participants", "best_aic", "best_bic", "bic"]]
    assert summary.to_numpy().tolist() == [["n", 2, 0.5, 2, 16], ["m", 2, 1.5, 0, 18]]


def test_the_generating_sampling_assumption_wins():
    models = ["bayesian-strong", "bayesian-weak", "bayesian-weak-base-rates", "bayesian:theta=0.2"]
    people = [lines(TWELVE, tests=TESTS * 30, people=names(3, m), condition=m) for m in models]
    trials = pd.concat([respond(own, m, {}) for own, m in zip(people, models, strict=True)])
    winners = compare(fit(trials, [*models, "disc-lm"])).query("best_bic == 1")
    assert len(winners) == 12
    assert list(winners["model"]) == list(winners["condition"])


def test_models_fitted_together_maximise_the_likelihood():
    trials = respond(plankton(3), "disc-lm", {})
    together = fit(trials, ["disc-lm", "gcm-single-feature"], fix={"pi": 1})
    alone = fit(trials, "disc-lm", fix={"pi": 1}, free=["lapse", "gamma"], loss="likelihood")
    assert list(together["aic"][:3]) == list(alone["aic"])
    assert (compare(together)["note"] == "").all()
    assert compare(fit(trials, "disc-lm"))["note"].str.contains("not a maximum-likelihood").all()


def test_fits_of_different_trials_are_refused():
    fits = pd.concat([fit(plankton(), "disc-lm"), fit(plankton(), "gcm", skip_first=1)])
    with pytest.raises(AnalysisError, match="different trials"):
        compare(fits)


@pytest.mark.parametrize(
    ("truth", "values"), [("bayesian-weak", {"gamma": 6}), ("gcm", {"gamma": 6}), ("gcm", {})]
)
def test_on_equal_terms_the_true_model_wins(truth, values):
    groups = [(FOUR, 20, "four"), (TWELVE, 40, "twelve")]
    people = [lines(a, tests=TESTS * 4, people=names(n, c), condition=c) for a, n, c in groups]
    trials = respond(pd.concat(people, ignore_index=True), truth, values)
    fits = fit(trials, ["gcm", "bayesian-weak"])
    best = summarise(compare(fits)).iloc[0]
    assert (best["model"], best["best_bic"] > 30, best["best_aic"] > 30) == (truth, True, True)
    assert fits["estimated"].str.contains("gamma.* lapse").all()
    held = fit(trials, ["gcm", "bayesian-weak"], fix={"gamma": 1, "lapse": 0})
    assert held.groupby("model")["n_parameters"].agg(set).to_dict() == {
        "gcm": {1},
        "bayesian-weak": {0},
    }


def test_the_floor_does_not_decide_between_learners(shared):
    trials = pd.read_csv(shared("jarecki_exp1_trials.csv"))
    fits = fit(trials, ["gcm", "disc-lm"], skip_first=1, skip_last=200)
    assert not fits["flags"].str.contains("floor").any()


def test_each_condition_has_its_own_summary_of_the_models_that_apply_there():
    fits = pd.DataFrame(
        [("p", "x", "m", 1), ("p", "x", "n", 5), ("q", "y", "m", 9), ("q", "y", "n", 2)],
        columns=["participant", "condition", "model", "bic"],
    )
    fits.loc[4] = ("q", "y", "o", 3)
    summary = summarise(compare(fits.assign(aic=fits["bic"], n_trials=9)), "condition")
    found = summary[["condition", "model", "best_bic"]].to_numpy().tolist()
    assert found == [["x", "m", 1], ["x", "n", 0], ["y", "n", 1], ["y", "o", 0], ["y", "m", 0]]
