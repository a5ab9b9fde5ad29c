"""Decision bounds, and fitting each block apart."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import norm

import categorylab as cl
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting import fit, predict
from categorylab.experiment_server.cli import main
from tests.analysis import plain_models as plain
from tests.analysis.model_data import gratings, respond

BOUNDS = ["guessing", "bound-unidimensional", "bound-linear", "bound-conjunctive"]
STRATEGIES = {
    "guessing": {"bias": 0.6},
    "bound-unidimensional": {"feature": 2, "side": 1, "criterion": 0.3, "noise": 0.05},
    "bound-linear": {"n1": -0.6, "n2": 0.8, "criterion": 0.1, "noise": 0.05},
    "bound-conjunctive": {"side1": 1, "corner": 2, "criterion1": 0.4, "criterion2": 0.6},
}


def changing_strategy(people=2):
    trials = gratings(people, 800)
    trials["block"] = (trials["trial"] - 1) // 200 + 1
    blocks = (trials[trials["block"] == block] for block in (1, 2, 3, 4))
    return pd.concat(map(respond, blocks, STRATEGIES, STRATEGIES.values())).sort_index()


@pytest.mark.parametrize("unit", [1, 300])
def test_the_bounds_reach_the_probit_regressions_in_any_units(shared, unit):
    trials = pd.read_csv(shared("crossley_two_categories_trials.csv"))
    trials["x2"] = unit * (trials["x2"] + (unit > 1))
    reference = pd.read_csv(shared("crossley_bound_fits.csv"), dtype={"participant": str})
    fits = fit(trials, BOUNDS, score={"block": 3})
    found = fits.pivot(index="participant", columns="model", values="log_likelihood")
    assert (found - reference.set_index("participant")).abs().max().max() < 0.002
    if unit == 1:  # its one noise ties a conjunction to the features' units
        assert (found["bound-conjunctive"] > found["bound-unidimensional"] - 0.002).all()
    assert list(fits.groupby("model", sort=False)["n_parameters"].max()) == [1, 2, 3, 3]


def test_the_bounds_follow_their_equations():
    trials = gratings(1, 20)
    x1, x2 = trials["x1"], trials["x2"]
    expected = [
        np.full(20, 0.6),
        norm.cdf((x2 - 0.3) / 0.05),
        norm.cdf((0.8 * x2 - 0.6 * x1 - 0.1) / 0.05),
        1 - norm.cdf((x1 - 0.4) / 0.1) * norm.cdf((0.6 - x2) / 0.1),
    ]
    for (model, values), p_a in zip(STRATEGIES.items(), expected, strict=True):
        np.testing.assert_allclose(predict(trials, model, values), p_a, atol=1e-12)


def test_guessing_among_many_categories_gives_the_shares():
    trials = gratings(1, 200, n_categories=5)
    (row,) = fit(trials, "guessing").iloc
    shares = trials["choice"].value_counts(normalize=True).sort_index()
    assert list(row.filter(like="bias_")) == pytest.approx(list(shares), abs=1e-4)
    assert (row["n_parameters"], row["accuracy"]) == (4, pytest.approx(shares.max()))


def test_each_blocks_strategy_is_named_and_drawn():
    changing_strategy().to_csv("trials.csv", index=False)
    models = [word for model in BOUNDS for word in ("--model", model)]
    arguments = ["fit", "trials.csv", *models, "--by", "block", "--predictions", "-o", "out"]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    best = pd.read_csv("out/best_models.csv").sort_values(["participant", "block"])
    assert list(best["model"]) == BOUNDS * 2
    assert ["p0000", *BOUNDS] in [line.split() for line in result.output.splitlines()]
    assert "p0001, block 4" in Path("out/bounds.svg").read_text(encoding="utf-8")
    summary = pd.read_csv("out/comparison_summary.csv").query("best_bic == 2")
    assert summary.set_index("block")["model"].to_dict() == dict(enumerate(BOUNDS, 1))

    p, fits = pd.read_csv("out/predictions.csv"), pd.read_csv("out/fits.csv")
    error = ((p["choice"] == "A") - p["p_a"]) ** 2
    keys = ["model", "participant", "block"]
    mse = error.groupby([p[key] for key in keys]).mean()
    np.testing.assert_allclose(mse, fits.sort_values(keys)["mse"])
    again = cl.predict("trials.csv", "bound-linear", fits)
    np.testing.assert_allclose(again, p["p_a"][p["model"] == "bound-linear"])


def test_the_picture_draws_the_bound_where_it_lies():
    trials = respond(gratings(1, 600), "bound-unidimensional", {"criterion": 0.25, "noise": 0.01})
    (axes,) = cl.plot_bounds(trials, fit(trials, BOUNDS[:2])).axes
    (line,) = axes.collections[1].get_segments()
    chose_a, chose_b = (points.get_xdata() for points in axes.lines)
    assert np.ptp(line[:, 0]) < 1e-9
    assert np.quantile(chose_a, 0.9) < line[0, 0] < np.quantile(chose_b, 0.05)
    with pytest.raises(AnalysisError, match="no decision bound"):
        cl.plot_bounds(trials, fit(trials, "guessing"))


def test_a_learner_learns_from_the_blocks_that_are_not_scored():
    trials = gratings(1, 60).assign(block=np.repeat([1, 2, 3], 20))
    ((x, labels, choices),) = plain.sequences(trials)
    p, fix = plain.gcm(x, labels, 2, 4, [0.5, 0.5]), {"specificity": 4, "w1": 0.5}
    expected = [plain.log_likelihood(p[t : t + 20], choices[t : t + 20]) for t in (0, 20, 40)]
    assert list(fit(trials, "gcm", fix=fix, by="block")["log_likelihood"]) == pytest.approx(
        expected
    )
    for score in ({"block": [2, 3]}, "block=2,3", ["block!=1"]):
        (row,) = fit(trials, "gcm", fix=fix, score=score).iloc
        assert row["log_likelihood"] == pytest.approx(sum(expected[1:]))


def test_blocks_of_different_stages_stay_apart_and_unreached_ones_have_no_row():
    trials = gratings(2, 30).assign(stage=np.tile(np.repeat(["a", "a", "b"], 10), 2))
    trials = trials.assign(block=np.tile(np.repeat([1, 2, 1], 10), 2))[:50]
    fits = fit(trials, "guessing", by="block")
    assert list(fits["stage"] + fits["block"].astype(str)) == ["a1", "a2", "b1", "a1", "a2"]
    assert list(fit(trials, "guessing", by="block", pooled=True)["n_trials"]) == [20, 20, 10]


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("gcm", {"by": "blok"}, "no column `blok`"),
        ("gcm", {"by": "x1"}, "300 fits a person"),
        ("gcm", {"score": "phase=test"}, "no row has phase=test"),
        ("bound-unidimensional", {"fix": {"side": 0}}, "side is one of -1, 1"),
        ("bound-linear", {"fix": {"n1": 1, "n2": 1}}, "squares of the weights must sum to 1"),
    ],
)
def test_bad_requests_are_refused(model, options, message):
    with pytest.raises(AnalysisError, match=message):
        fit(gratings(1, 300), model, **options)


def test_the_list_of_models_says_which_apply():
    gratings(2, 30, n_categories=3).to_csv("trials.csv", index=False)
    table = cl.list_models("trials.csv")
    applying = {
        "gcm",
        "gcm-scaled-threshold",
        "gcm-single-feature",
        "prototype",
        "alcove",
        "guessing",
    }
    assert set(table["model"][table["applies_to"] == 2]) == applying
    shown = CliRunner().invoke(main, ["models", "trials.csv"]).output
    assert "exactly 2 categories, and there are 3: bound-unidimensional" in shown
    assert "coupling (0.01 to 0.99)" in CliRunner().invoke(main, ["models"]).output
