"""Profile intervals and cross-validation, against plain calculations."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import optimize, stats

import categorylab as cl
from categorylab.experiment_server.cli import main
from tests.analysis.model_data import gratings, plankton, respond
from tests.analysis.test_hierarchical import coin_tossers

DROP = stats.chi2.ppf(0.95, 1) / 2


def test_a_proportion_has_its_likelihood_ratio_interval():
    fits = cl.fit(coin_tossers([[6], [20]], 20), "guessing", intervals=True)

    def above(p):
        return stats.binom.logpmf(6, 20, p) - stats.binom.logpmf(6, 20, 0.3) + DROP

    expected = optimize.brentq(above, 0.01, 0.3), optimize.brentq(above, 0.3, 0.99)
    ends = fits[["bias_low", "bias_high"]].to_numpy()
    assert ends[0] == pytest.approx(expected, abs=1e-3)
    assert ends[1] == pytest.approx([np.exp(-DROP / 20), 1], abs=1e-3)
    assert fits["flags"][0] == ""
    assert "bias interval reaches the upper end of its range" in fits["flags"][1]
    assert "lower end" not in fits["flags"][1]


@pytest.mark.parametrize(
    ("model", "n_features", "truth"),
    [
        ("gcm", 2, {"specificity": 10}),
        ("gcm", 3, {"specificity": 15}),
        ("bound-linear", 2, {"n1": -0.6, "n2": -0.8, "criterion": -0.7, "noise": 0.2}),
    ],
)
def test_holding_a_parameter_at_an_end_costs_what_it_should(model, n_features, truth):
    trials = respond(gratings(1, 300, n_features), model, truth)
    trials["x1"] *= 2  # which the ranges follow
    best = cl.fit(trials, model, intervals=True).iloc[0]
    for name in best["estimated"].split():
        for end, side in (("low", "lower"), ("high", "upper")):
            held = cl.fit(trials, model, fix={name: best[f"{name}_{end}"]}).iloc[0]
            cost = best["log_likelihood"] - held["log_likelihood"]
            if f"{name} interval reaches the {side}" in best["flags"]:
                assert cost < DROP
            else:
                assert cost == pytest.approx(DROP, abs=0.03)


def test_an_interval_is_not_confined_to_a_models_own_grid():
    trials = respond(plankton(1, 200), "disc-lm", {"pi": 1, "delta": 5})
    best = cl.fit(trials, "disc-lm", intervals=True).iloc[0]
    assert best["loss"] == "likelihood"
    assert best["delta_low"] < 5 < best["delta_high"]
    assert best["pi_high"] == 1
    assert best["delta_low"] % 1


def test_leaving_each_response_out():
    fits = cl.fit(coin_tossers([[3], [6]], 10), "guessing", cross_validate=10)
    expected = [a * np.log((a - 1) / 9) + (10 - a) * np.log((9 - a) / 9) for a in (3, 6)]
    assert fits["cv_log_likelihood"].to_numpy() == pytest.approx(expected, abs=2e-3)


def test_held_out_trials_still_teach():
    trials = respond(gratings(3, 60), "gcm", {"specificity": 10})
    fits = cl.fit(trials, "gcm", fix={"specificity": 10, "w1": 0.5}, cross_validate=3)
    assert fits["cv_log_likelihood"].to_numpy() == pytest.approx(fits["log_likelihood"])


def test_the_command_with_pools_and_parts():
    trials = respond(gratings(3, 60), "gcm", {"specificity": 10})
    trials.assign(block=np.tile(np.repeat([1, 2], 30), 3)).to_csv("trials.csv", index=False)
    line = "fit trials.csv --model gcm --model guessing --intervals --cross-validate 3 -o out"
    result = CliRunner().invoke(main, f"{line} --pooled --by block".split())
    assert result.exit_code == 0, result.output
    gcm = pd.read_csv("out/fits.csv").query("model == 'gcm'")
    assert (gcm["cv_log_likelihood"] < gcm["log_likelihood"]).all()
    assert gcm["w1"].between(gcm["w1_low"], gcm["w1_high"]).all()
    assert "cv_log_likelihood" in pd.read_csv("out/comparison_by_condition.csv")
    refused = CliRunner().invoke(main, line.replace("3", "1").split())
    assert "--cross-validate is a number of folds from 2 to 100" in refused.output
