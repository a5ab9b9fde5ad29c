"""The fitter on simulated data."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import categorylab as cl
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.fitting import batching, descent, fit, predict, prediction_table
from categorylab.analysis.models.learners import crowd_p_a
from tests.analysis.model_data import (
    FOUR,
    TESTS,
    TWELVE,
    B,
    gratings,
    lines,
    names,
    plankton,
    respond,
)


@pytest.mark.parametrize(
    ("model", "truth", "free", "trials"),
    [
        ("gcm", {"specificity": 8, "bias": 0.3}, ["bias"], lambda p: lines(people=p)),
        ("gcm", {"specificity": 15, "threshold": 0.2}, [], lambda p: lines(b=[], people=p)),
        ("gcm", {"specificity": 4, "w1": 0.6, "w2": 0.3}, [], lambda p: plankton(50, 200)),
        ("gcm-single-feature", {"specificity": 3, "feature": 2}, [], lambda p: plankton(100, 200)),
        ("bayesian", {"theta": 0.3, "lapse": 0.1}, ["lapse"], lambda p: lines(TWELVE, people=p)),
        ("disc-lm", {"pi": 0.99, "delta": 7}, [], lambda p: plankton(100, 100)),
        ("disc-lm", {"pi": 0.95, "delta": 2.5}, ["pi", "delta"], lambda p: plankton(250, 30)),
    ],
)
def test_a_pool_recovers_known_parameters(model, truth, free, trials):
    (row,) = fit(respond(trials(names(2000)), model, truth), model, free=free, pooled=True).iloc
    assert dict(row[list(truth)]) == pytest.approx(truth, rel=0.12)
    assert row["flags"] == ""


@pytest.mark.parametrize(("model", "name"), [("gcm", "specificity"), ("bayesian", "theta")])
@pytest.mark.parametrize("rated", [False, True])
def test_each_persons_parameter_is_recovered(model, name, rated):
    trials = lines(tests=TESTS * 30, people=names(30), rated=rated)
    values = np.linspace(1, 8, 30) if model == "gcm" else np.linspace(0.05, 0.8, 30)
    truth = pd.DataFrame({"participant": names(30), name: values})
    fits = fit(respond(trials, model, truth, noise=0.02), model)
    assert np.corrcoef(fits[name], values)[0, 1] > 0.9
    assert fits[name].mean() == pytest.approx(values.mean(), rel=0.08)
    if rated:
        assert fits["noise"].mean() == pytest.approx(0.02, rel=0.1)


@pytest.mark.parametrize(
    ("model", "b", "ranges"),
    [
        ("gcm", [], {"specificity": (1e-3, 1e3), "threshold": (1e-6, 1e3)}),
        ("gcm", B, {"specificity": (1e-3, 1e3), "gamma": (0.1, 20), "lapse": (1e-9, 0.99)}),
        ("bayesian", B, {"theta": (1e-9, 1), "lapse": (1e-9, 0.99)}),
    ],
)
def test_the_search_is_as_good_as_scipys_global_one_on_awkward_people(model, b, ranges):
    y, rng = np.array(TESTS * 4), np.random.default_rng(0)
    slip = (y < 0.5) ^ (np.arange(len(y)) == 18)
    answers = [y < 0.5, y > 0.5, y > 0, slip, rng.random(len(y)) < 0.5, np.abs(y - 0.3) < 0.17]
    trials = lines(b=b, tests=list(y), people=names(len(answers)))
    trials.loc[trials["phase"] == "test", "choice"] = np.where(
        np.concatenate(answers), "A", "B" if b else "not-A"
    )
    fits = fit(trials, model, free=list(ranges))
    examples, is_a = np.array(FOUR + b)[:, None], np.arange(len(FOUR + b)) < 4

    def loss(logs, chose_a):
        values = dict(zip(ranges, np.exp(logs), strict=True))
        p = crowd_p_a(model, values, examples, is_a, y[:, None], not b)
        return -np.log(1e-6 + (1 - 2e-6) * np.where(chose_a, p, 1 - p)).sum(axis=1)

    for chose_a, found in zip(answers, fits["log_likelihood"], strict=True):
        best = optimize.differential_evolution(
            loss,
            np.log(list(ranges.values())),
            args=(chose_a,),
            rng=0,
            tol=1e-6,
            maxiter=150,
            vectorized=True,
            updating="deferred",
            polish=False,
        )
        assert -found <= best.fun + 1e-3


def mixed_study():
    parts = [
        lines(people=names(3, "a"), condition="two-choice", tests=TESTS * 4),
        lines(TWELVE, people=names(2, "b"), condition="two-rating", rated=True),
        lines(b=[], people=names(2, "c"), condition="one-choice", tests=TESTS * 2),
        lines(TWELVE, [], people=names(2, "d"), condition="one-rating", rated=True),
    ]
    truth = {"specificity": 7, "threshold": 0.5}
    trials = pd.concat([respond(part, "gcm", truth) for part in parts], ignore_index=True)
    return trials.assign(rating=(trials["rating"] * 20).round() / 20)


@pytest.mark.parametrize("pooled", [False, True, "condition"])
def test_reported_measures_follow_from_the_predictions(pooled):
    trials = mixed_study()
    fits = fit(trials, "gcm", pooled=pooled)
    tests = trials.assign(p=predict(trials, "gcm", fits), all="all").query("phase == 'test'")
    groups = tests.groupby({False: "participant", True: "all", "condition": "condition"}[pooled])
    assert sorted(fits["participant"]) == list(groups.groups)
    for row in fits.itertuples():
        own = groups.get_group(row.participant)
        rated = own["rating"].notna()
        response = own["rating"].fillna(own["choice"].isin(["A"]).astype(float))
        error = response - own["p"]
        latent, rating = stats.norm(own["p"][rated], row.noise), own["rating"][rated]
        mass = np.where(rating == 1, 1, latent.cdf(rating + 0.025))
        mass -= np.where(rating == 0, 0, latent.cdf(rating - 0.025))
        log_likelihood = np.log(1 - error[~rated].abs()).sum() + np.log(mass).sum()
        k = 1 + own["condition"].str.startswith("one").any() + int(rated.any())
        agrees = (response > 0.5) == (own["p"] > 0.5)
        assert (row.n_trials, row.n_parameters) == (len(own), k)
        assert row.mse == pytest.approx((error**2).mean())
        assert row.accuracy == pytest.approx(agrees.astype(float).mask(response == 0.5, 0.5).mean())
        assert row.log_likelihood == pytest.approx(log_likelihood, abs=1e-3)
        assert row.bic == pytest.approx(k * np.log(len(own)) - 2 * log_likelihood, abs=2e-3)


@pytest.mark.parametrize("pooled", [False, True])
def test_batch_size_does_not_change_a_fit(pooled, monkeypatch):
    together = fit(mixed_study(), ["gcm", "bayesian"], fix={"gamma": 1}, pooled=pooled)
    monkeypatch.setattr(batching, "WORK_A_CHUNK", 1)
    apart = fit(mixed_study(), ["gcm", "bayesian"], fix={"gamma": 1}, pooled=pooled)
    pd.testing.assert_frame_equal(together, apart, rtol=1e-4)


def test_a_grid_on_learning_trials_picks_the_point_that_predicts_best():
    trials, values = respond(plankton(3, 80), "gcm", {"specificity": 4}), [1, 2, 3, 4, 5, 6, 8]
    weights = {"w1": 0.5, "w2": 0.3}
    fits = fit(trials, "gcm", fix=weights, grid={"specificity": values}, loss="mse")
    p = pd.DataFrame({c: predict(trials, "gcm", weights | {"specificity": c}) for c in values})
    errors = p.sub(trials["choice"].isin(["A"]), axis="index") ** 2
    best = errors.groupby(trials["participant"]).mean().idxmin(axis="columns")
    assert list(fits["specificity"]) == list(best)


def test_skipped_trials_are_learnt_from_but_not_scored():
    trials, values = plankton(trials=50), {"pi": 0.9, "delta": 2}
    error = (trials["choice"].isin(["A"]) - predict(trials, "disc-lm", values)) ** 2
    by_criterion = trials.assign(criterion_window=20)
    for table, skips, expected in [
        (trials, {}, error),
        (trials, {"skip_first": 3, "skip_last": 10}, error[3:40]),
        (by_criterion, {}, error[1:30]),
        (by_criterion, {"skip_last": 0}, error[1:]),
    ]:
        (row,) = fit(table, "disc-lm", fix=values, **skips).iloc
        assert (row["n_trials"], row["mse"]) == (len(expected), pytest.approx(expected.mean()))


def test_a_tie_goes_to_the_lower_pi():
    trials = plankton().drop(columns=["x2", "x3"])  # with one feature, independence is no claim
    (row,) = fit(trials, "disc-lm", grid={"pi": [1, 0.5, 0.2]}).iloc
    assert row["pi"] == 0.2
    assert "pi not identified" in row["flags"]


def test_fixed_gridded_and_searched_weights_sum_to_one():
    trials = respond(plankton(20, 200), "gcm", {"specificity": 4, "w1": 0.6, "w2": 0.3})
    (row,) = fit(trials, "gcm", grid={"w1": [0.1, 0.6, 0.9]}, pooled=True).iloc
    assert (row["w1"], row["w2"] + row["w3"], row["n_parameters"]) == (0.6, pytest.approx(0.4), 3)
    (row,) = fit(trials, "gcm", fix={"w1": 0.5, "w2": 0.3}, pooled=True).iloc
    assert (row["w3"], row["n_parameters"]) == (pytest.approx(0.2), 1)


def test_doubtful_estimates_are_flagged(monkeypatch):
    sharp = respond(lines(tests=TESTS * 4), "gcm", {"specificity": 1e4})
    assert fit(sharp, "bayesian")["flags"][0] == "theta on a bound"
    assert fit(sharp, "gcm")["flags"][0].startswith("specificity")

    # With one example of each category, only the product of specificity and gamma matters.
    pair = respond(lines([0.2], [0.8], TESTS * 50), "gcm", {"specificity": 3})
    assert fit(pair, "gcm")["flags"][0] == ""
    both = fit(pair, "gcm", free=["gamma"])["flags"][0]
    assert "specificity not identified" in both
    assert "gamma not identified" in both

    slip = respond(lines(b=[]), "bayesian", {})
    slip.loc[slip["x1"] == 0.3, "choice"] = "not-A"
    assert "likelihood floor" in fit(slip, "bayesian")["flags"][0]
    assert "likelihood floor" not in fit(slip, "bayesian", free=["lapse"])["flags"][0]

    monkeypatch.setattr(descent, "MAX_STEPS", 1)
    assert fit(pair, "gcm")["flags"][0] == "not converged"


def test_whoever_is_not_fitted_is_listed_with_the_reason():
    trials = pd.concat(
        [
            lines(people=["fine"]),
            lines(people=["excluded"]).assign(included=False),
            lines(people=["left"], tests=[]),
            lines([], [], people=["untaught"]),
            lines(people=["wide"], tests=[5, 95]),
        ]
    )
    fits = fit(trials, "bayesian").set_index("participant")
    assert fits["not_fitted"].to_dict() == {
        "fine": "",
        "left": "no responses",
        "untaught": "no examples or feedback before the scored trials",
        "wide": "the model does not apply: it needs x1 between 0 and 1, so divide it by its scale, "
        'as in `divide={"x1": 100}`',
    }
    assert list(fits["theta"].notna()) == [True, False, False, False]
    (pool,) = fit(trials, "bayesian", pooled=True).iloc
    assert pool["n_participants"] == 1
    assert "1 left out of the pool (no responses)" in pool["flags"]


def test_progress_reaches_the_total():
    calls = []
    fit(mixed_study(), ["gcm", "bayesian"], progress=lambda *call: calls.append(call))
    assert calls == sorted(set(calls))
    assert len(calls) > 1
    assert calls[-1] == (len(calls), len(calls))


def features(n):
    return plankton().assign(**{f"x{d}": 1 for d in range(4, n + 1)})


@pytest.mark.parametrize(
    ("trials", "model", "options", "message"),
    [
        (plankton, "bayesian", {}, "bayesian does not apply: .*one feature"),
        (lambda: features(11), "disc-lm", {}, "at most 10 features"),
        (
            lambda: plankton().assign(choice="C"),
            "disc-lm",
            {},
            "exactly 2 categories, and there are 3",
        ),
        (lambda: features(21), "gcm", {}, "limit is 20 features"),
        (plankton, "disc-lm", {"grid": {"delta": range(1, 4000)}}, "27,993 points.*20,000"),
        (plankton, "gcm", {"grid": {"gamma": range(1, 202)}}, "201 points.*200"),
        (plankton, "disc-lm", {"grid": {"pi": [0, 2]}}, "pi must be a number from 0 to 1"),
        (plankton, "gcm", {"fix": {"r": 2}, "free": ["r"]}, "only one of them"),
        (plankton, "gcm", {"free": ["pi"]}, "'pi' is not a parameter.*specificity"),
        (plankton, "gcm", {"fix": {"w1": 0.8, "w2": 0.8}}, "sum to 1.6"),
        (plankton, "gcm-single-feature", {"fix": {"feature": 1.5}}, "whole number from 1 to 3"),
        (plankton, "gcm", {"loss": "sse"}, "'likelihood' or 'mse'"),
        (plankton, "gcm", {"skip_last": -1}, "0 or more"),
    ],
)
def test_bad_requests_are_refused(trials, model, options, message):
    with pytest.raises(AnalysisError, match=message):
        fit(trials(), model, **options)


def test_fits_of_other_people_are_refused():
    with pytest.raises(AnalysisError, match="name nobody"):
        predict(lines(people=["007"]), "gcm", pd.DataFrame({"participant": [7], "specificity": 1}))


def test_a_pool_of_different_designs_says_so():
    trials = mixed_study()
    trials["design"] = np.where(trials["participant"] == "a0000", "edited", "first")
    fits = fit(trials, "gcm", pooled="condition")
    assert list(fits[fits["flags"].str.contains("2 different designs")]["condition"]) == [
        "two-choice"
    ]


@pytest.mark.parametrize(("noise", "steps"), [(0.1, 20), (0.2, 20), (0.2, 6), (0.2, 10_000)])
@pytest.mark.parametrize("b", [B, []])
def test_ratings_that_are_rounded_and_cut_off_give_back_the_truth(noise, steps, b):
    truth = {"specificity": 15} | ({} if b else {"threshold": 0.1})
    trials = respond(lines(b=b, people=names(2000), rated=True), "gcm", truth, noise=noise)
    written = ((trials["rating"] * steps).round() / steps).round(2 if steps < 100 else 4)
    (row,) = fit(trials.assign(rating=written), "gcm", pooled=True).iloc
    assert (row["specificity"], row["noise"]) == pytest.approx((15, noise), rel=0.05)


def test_least_squares_still_gives_the_ratings_noise():
    trials = respond(lines(tests=TESTS * 40, rated=True), "gcm", {"specificity": 2}, noise=0.04)
    assert fit(trials, "gcm", loss="mse")["noise"][0] == pytest.approx(0.04, rel=0.08)


def test_one_feature_is_found_in_a_long_session_that_never_repeats():
    trials = respond(gratings(1, 1200), "gcm-single-feature", {"feature": 2, "specificity": 6})
    (row,) = fit(trials, "gcm-single-feature").iloc
    assert (row["feature"], row["specificity"]) == (2, pytest.approx(6, rel=0.25))


def test_a_features_units_change_no_fit_and_are_remarked(caplog):
    trials = respond(gratings(3, 150), "gcm", {"specificity": 9, "w1": 0.4})
    plain, wide = cl.fit(trials, "gcm"), fit(trials.assign(x2=trials["x2"] * 5000), "gcm")
    assert list(wide["log_likelihood"]) == pytest.approx(list(plain["log_likelihood"]), abs=1e-4)
    assert wide["flags"].str.contains("features on different scales").all()
    assert "different scales" not in caplog.text + "".join(plain["flags"])
    cl.fit(trials.assign(x2=trials["x2"] * 50), "gcm")
    assert 'divide={"x2": ' in caplog.text


def test_weights_and_biases_are_recovered_among_four_categories():
    truth = {"specificity": 8, "w1": 0.7, "bias_a": 0.4, "bias_b": 0.3, "bias_c": 0.15}
    trials = respond(gratings(60, 100, n_categories=4), "gcm", truth)
    (row,) = fit(trials, "gcm", free=["bias"], pooled=True).iloc
    assert dict(row[list(truth)]) == pytest.approx(truth, rel=0.1)
    assert row["n_parameters"] == 5


def test_conditions_may_differ_in_their_categories():
    four, two = gratings(1, 80, n_categories=4), gratings(1, 80).replace({"A": "C", "B": "D"})
    trials = pd.concat([four, two.assign(participant="q", condition="two")], ignore_index=True)
    fits = fit(trials, ["gcm"])
    alone = fit(gratings(1, 80), "gcm")["log_likelihood"][0]
    assert fits["log_likelihood"][1] == pytest.approx(alone)
    first = prediction_table(trials, "gcm", fits).query("trial == 1").filter(regex="^p_")
    assert first.to_numpy().tolist() == [[0.25] * 4, [0, 0, 0.5, 0.5]]
    with pytest.raises(AnalysisError, match="cannot share their biases"):
        fit(trials, "guessing", pooled=True)
