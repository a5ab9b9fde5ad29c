import numpy as np
import pandas as pd
import pytest

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting import fit
from categorylab.analysis.stats.comparison import compare, summarise
from tests.analysis.model_data import TESTS, TWELVE, lines, names, plankton, respond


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
    alone = fit(trials, "disc-lm", fix={"pi": 1}, loss="likelihood")
    assert list(together["aic"][:3]) == list(alone["aic"])
    assert (compare(together)["note"] == "").all()
    assert compare(fit(trials, "disc-lm"))["note"].str.contains("not a maximum-likelihood").all()


def test_fits_of_different_trials_are_refused():
    fits = pd.concat([fit(plankton(), "disc-lm"), fit(plankton(), "gcm", skip_first=1)])
    with pytest.raises(AnalysisError, match="different trials"):
        compare(fits)
