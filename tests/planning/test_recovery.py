import math

import numpy as np
import pandas as pd
import pytest

from categorylab.analysis.models import Model, Parameter
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.simulation import recovery_tables
from categorylab.experiment_server.simulation.population import Population
from categorylab.experiment_server.simulation.recovery import recover
from tests.studies import write_study


class Boundary:
    """Only `edge` bears on anything."""

    def __init__(self, n_features, n_categories, edge, idle):
        self.edge = edge

    def predict(self, x):
        return [math.exp(30 * (self.edge - x[0])), 1]

    def learn(self, x, category):
        pass


BOUNDARY = Model(
    "boundary",
    Boundary,
    [Parameter("edge", 0.6, (0.5, 0.8), free=True), Parameter("idle", 0.5, (0, 1), free=True)],
)


def run(study, models, n, population=None, **options):
    return recover(study, models, n, population, workers=1, **options)


def overall(result):
    table = result.tables["parameters"]
    return table[table["condition"] == "all conditions"].set_index("parameter")


def test_a_labs_own_model_is_recovered_and_its_idle_parameter_gets_words():
    result = run("lines-sampling", [BOUNDARY, "gcm"], 50)
    edge, idle = (overall(result).loc[name] for name in ("edge", "idle"))
    assert edge["correlation"] > 0.9
    assert abs(edge["bias"]) < 0.01
    assert "not identified for 100%" in idle["note"]
    assert "w1" not in overall(result).index
    assert "boundary: edge uniform from 0.5 to 0.8; idle uniform from 0 to 1." in result.assumptions


def test_more_trials_recover_better():
    errors = []
    for repeats in (1, 16):
        write_study("own", "lines-sampling", {"repeats": repeats})
        errors.append(overall(run("own", BOUNDARY, 40)).loc["edge", "rmse"])
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.4)


def test_a_parameter_that_does_not_vary_has_a_bias_and_words():
    population = Population(settings={"specificity": 6, "gamma": 2})
    row = overall(run("lines-sampling", "gcm", 40, population)).loc["specificity"]
    assert "the true value is always 6" in row["note"]
    # A fitter that did not know gamma would find about 12.
    assert abs(row["median_error"]) < 1


def test_what_is_varied_is_estimated():
    settings = {"specificity": 15, "bias": (0.05, 0.5), "four:bias": 0.9}
    estimates = run("lines-sampling", "gcm", 45, Population(settings=settings)).tables["estimates"]
    bias = estimates[estimates["parameter"] == "bias"]
    assert set(bias["true"][bias["condition"] == "four"]) == {0.9}
    assert bias["true"].corr(bias["fitted"]) > 0.7


def test_models_that_differ_are_told_apart_and_twins_tie():
    def diagonal(study, models):
        table = run(study, models, 20, include_excluded=True).tables["confusion"]
        assert table.groupby("generated_by")["best_bic"].sum().to_numpy() == pytest.approx(1)
        return table["best_bic"][table["generated_by"] == table["fitted"]].tolist()

    assert min(diagonal("lines-generalization", ["bayesian-weak", "bayesian-strong"])) >= 0.9
    assert diagonal("lines-sampling", ["bayesian-strong", "bayesian:theta=1"]) == [0.5, 0.5]


def test_the_excluded_are_not_fitted_and_are_counted():
    flat = "gcm:specificity=0.01,bias=0.01"
    result = run("lines-sampling", ["gcm", flat], 6)
    confusion = result.tables["confusion"].set_index("generated_by")
    assert set(confusion.loc[flat, "n"]) == {0}
    assert f"{flat}: 6 of 6 dropped out or were excluded" in result.notes[-1]
    with pytest.raises(UserError, match="include_excluded"):
        run("lines-sampling", flat, 6)


def test_sampled_plankton_sessions_are_as_long_as_peoples():
    """Jarecki et al.'s Experiment 1 scored a mean of 381 - 201 trials."""
    result = run("plankton-deterministic", "disc-lm", 60)
    fits = result.tables["fits"]
    assert len(fits) == 60
    assert fits["n_trials"].mean() == pytest.approx(180, abs=45)
    assert overall(result).loc["delta", "rank_correlation"] > 0.6


def test_plankton_sessions_of_fixed_length_recover_weights():
    population = Population(settings={"specificity": 5, "w1": 0.2})
    result = run("plankton-deterministic", "gcm", 12, population, trials=1000)
    assert set(result.tables["fits"]["n_trials"]) == {1000}
    true = result.tables["estimates"].pivot(index="participant", columns="parameter", values="true")
    assert (true["w2"] + true["w3"]).to_numpy() == pytest.approx(0.8)
    # For a few people a steep gradient on one feature fits as well, and they are flagged.
    sure = result.tables["estimates"].query("parameter == 'w2' and not not_identified")
    assert len(sure) >= 6
    assert sure["true"].corr(sure["fitted"]) > 0.7


def test_people_who_maximise_look_surer_than_they_are():
    population = Population(settings={"delta": 33}, choice_rule="max")
    assert (
        overall(run("plankton-deterministic", "disc-lm", 10, population)).loc["delta", "bias"] < -20
    )


def test_the_measures_of_a_parameter():
    estimates = pd.DataFrame({"true": [1.0, 2, 3, 4], "fitted": [2.0, 1, 4, 9]})
    estimates = estimates.assign(model="m", parameter="p", scale="linear", condition="c")
    estimates = estimates.assign(on_bound=[False, False, False, True], not_identified=False)
    row = recovery_tables.parameters(estimates).iloc[0]
    expected = {"bias": 1.5, "median_error": 1, "rmse": 7**0.5, "rank_correlation": 0.8}
    expected["correlation"] = 12 / np.sqrt(5 * 38)
    assert row[list(expected)].to_dict() == pytest.approx(expected)
    assert row["note"] == "on a bound for 25%"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": []}, "at least one model"),
        ({"n": 0}, "1 to 100,000"),
        ({"trials": 100}, "for plankton"),
        ({"free": ["theta"]}, "'theta' is not a parameter"),
        ({"population": Population(settings={"theta": 1})}, "'theta' is not a parameter"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(UserError, match=message):
        run(**{"study": "lines-sampling", "models": "gcm", "n": 5} | options)
