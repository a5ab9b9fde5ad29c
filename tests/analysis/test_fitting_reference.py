"""Published fits, from the authors' data."""

import pandas as pd
import pytest

from categorylab.analysis.data.trials import prepare_trials
from categorylab.analysis.fitting import fit, predict
from categorylab.analysis.models.registry import BUILT_IN
from categorylab.analysis.stats.comparison import compare
from tests.analysis.model_data import FOUR, TWELVE, B

PAPER_WINDOW = {"skip_first": 1, "skip_last": 200}


@pytest.fixture(scope="module")
def jarecki(shared):
    return pd.read_csv(shared("jarecki_exp1_trials.csv"))


def test_disc_lm_gives_each_persons_reference_fit(jarecki, shared):
    reference = pd.read_csv(shared("jarecki_exp1_disc_lm_fits.csv"), dtype={"participant": str})
    reference = reference.set_index("participant")
    fits = fit(jarecki, "disc-lm", **PAPER_WINDOW).set_index("participant")
    assert "no trials left" in fits.loc["2129", "not_fitted"]
    fits = fits.drop("2129")
    for column in ("n_trials", "pi", "delta", "mse", "accuracy"):
        assert list(fits[column]) == pytest.approx(list(reference[column]), abs=1e-7), column


def test_jarecki_results(jarecki):
    disc = fit(jarecki, "disc-lm", **PAPER_WINDOW)
    flexible = fit(jarecki, "disc-lm", fix={"pi": 0}, **PAPER_WINDOW)
    single = fit(jarecki, "gcm-single-feature", **PAPER_WINDOW)
    assert 1 - disc["mse"].mean() == pytest.approx(0.8671, abs=5e-5)
    assert disc["accuracy"].mean() == pytest.approx(0.8158, abs=5e-5)
    assert flexible["accuracy"].mean() == pytest.approx(0.7742, abs=5e-5)
    assert (disc["pi"] >= 0.99).sum() == 25
    assert 1 - single["mse"].mean() == pytest.approx(0.7787, abs=5e-5)
    assert (disc["mse"] < single["mse"]).sum() == 28


def test_independence_fits_the_first_ten_trials_better(jarecki):
    trials, errors = prepare_trials(jarecki), []
    for pi in (0, 1):
        fits = fit(trials, "disc-lm", fix={"pi": pi}, **PAPER_WINDOW).query("n_trials >= 19")
        error = (trials["choice"].isin(["A"]) - predict(trials, "disc-lm", fits)) ** 2
        errors.append(error[trials["trial"].between(2, 11)].groupby(trials["participant"]).mean())
    advantage = (errors[0] - errors[1]).dropna()
    assert len(advantage) == 26
    assert 16 <= (advantage > 0).sum() <= 21
    assert 0.025 <= advantage.mean() < 0.045


def test_nosofskys_four_fits(shared):
    trials = pd.read_csv(shared("nosofsky1989_trials.csv"))
    fits = fit(trials, "gcm", fix={"r": 2, "q": 2}, free=["bias"]).set_index("participant")
    expected = {
        "size": (1.602, 0.103, 0.500, -814.688),
        "angle": (3.201, 0.982, 0.428, -1050.486),
        "criss": (1.663, 0.813, 0.448, -1466.231),
        "diag": (2.428, 0.802, 0.489, -1360.356),
    }
    for name, (*parameters, log_likelihood) in expected.items():
        row = fits.loc[name]
        assert list(row[["specificity", "w1", "bias"]]) == pytest.approx(parameters, abs=1e-3)
        assert row["log_likelihood"] == pytest.approx(log_likelihood, abs=5e-3)
        assert row["aic"] == pytest.approx(6 - 2 * log_likelihood, abs=1e-2)
        assert row["n_trials"] == trials.loc[trials["participant"] == name, "count"].sum()
        assert row["flags"] == ""


def group_trials(means):
    """Each group of an experiment as one participant."""
    rows = []
    for (experiment, condition), group in means.groupby(["experiment", "condition"]):
        who = {"participant": condition, "condition": condition}
        examples = {"A": FOUR if condition == "four" else TWELVE, "B": [] if experiment == 2 else B}
        rows += [who | {"x1": x, "category": c} for c in examples for x in examples[c]]
        for row in group.itertuples():
            test = who | {"x1": row.value / 100}
            if row.response_type == "probability":
                rows.append(test | {"rating": row.p_a})
                continue
            other = "not-A" if experiment == 2 else "B"
            counts = {"A": row.n_a_choices, other: row.n_responses - row.n_a_choices}
            rows += [test | {"choice": c, "count": n} for c, n in counts.items() if n]
    return pd.DataFrame(rows)


@pytest.mark.parametrize(
    ("experiment", "response", "free", "winner"),
    [
        (1, "forced_choice", [], "gcm"),
        (1, "probability", [], "bayesian"),
        (2, "forced_choice", [], "bayesian"),
        (2, "probability", [], "bayesian"),
        (3, "forced_choice", [], "bayesian-strong-base-rates"),
        (1, "forced_choice", ["gamma"], "bayesian-weak"),
        (1, "probability", ["gamma"], "bayesian-weak"),
        (3, "forced_choice", ["gamma"], "bayesian"),
    ],
)
def test_the_docs_name_the_winners_on_the_group_means(shared, experiment, response, free, winner):
    means = pd.read_csv(shared("hendrickson_group_means.csv"))
    means = means[(means["experiment"] == experiment) & (means["response_type"] == response)]
    models = ["gcm", "gcm-scaled-threshold", *(name for name in BUILT_IN if "bayesian" in name)]
    comparison = compare(
        fit(group_trials(means), models, fix={} if free else {"gamma": 1}, pooled=True)
    )
    assert winner in list(comparison.query("best_bic > 0")["model"])
