"""Hierarchical fits, against NumPyro's posteriors and against plain integration."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from scipy.special import expit

import categorylab as cl
from categorylab.analysis.fitting.hierarchy import diagnostics, posterior
from categorylab.analysis.models.base import Vectorised
from categorylab.experiment_server.cli import main
from tests.analysis.model_data import gratings, lines, plankton, respond

ENDS = ["estimate", "low", "high"]
LABELS = ["parameter", "quantity", "condition"]


def errors(found, expected):
    """As shares of each interval's width."""
    off = np.abs(found[ENDS].to_numpy() - expected[ENDS].to_numpy()).max(axis=1)
    return off / (expected["high"] - expected["low"]).to_numpy()


@pytest.mark.parametrize(
    ("trials", "name", "more"),
    [
        ("kruschke1993_trials", "kruschke1993", ""),
        ("kruschke1993_trials", "kruschke1993", "--steps 1000"),
        ("hierarchical_300", "hierarchical_300", ""),
    ],
)
def test_the_posterior_is_that_of_nuts(shared, trials, name, more):
    line = f"--model gcm --hierarchical -o out {more}".split()
    result = CliRunner().invoke(main, ["fit", str(shared(f"{trials}.csv")), *line])
    found, expected = pd.read_csv("out/group.csv"), pd.read_csv(shared(f"{name}_posterior.csv"))
    pd.testing.assert_frame_equal(found[LABELS], expected[LABELS])
    assert errors(found, expected).max() < 0.05
    assert found["ess"].min() > 1000
    assert set(found["method"]) == {"exact" if more else "grid"}
    assert "Hierarchical fit of gcm" in result.output
    assert "NOT CONVERGED" not in result.output


def coin_tossers(chose_a, tosses):
    """People who choose A so often, in the conditions a and b."""
    rows = [
        (f"{condition}{person}", condition, choice, count)
        for condition, counts in zip("ab", chose_a, strict=True)
        for person, n in enumerate(counts)
        for choice, count in (("A", n), ("B", tosses - n))
    ]
    table = pd.DataFrame(rows, columns=["participant", "condition", "choice", "count"])
    return table.assign(phase="test", x1=0.5, category=None)


COUNTS = [[6, 9, 12, 8, 14, 10, 7, 11], [13, 15, 11, 17, 20, 12, 16, 14]]


@pytest.fixture(scope="module")
def integrated():
    """The Bayes factor, the mean difference and the first person's median, by sums over grids."""
    z, mu = np.linspace(-12, 12, 1201), np.linspace(-4, 5, 226)
    sigma = np.arange(0.02, 3.5, 0.04)
    normal = stats.norm.pdf(z[:, None, None], mu[:, None], sigma)
    each = stats.binom.pmf(np.array(COUNTS)[..., None], 20, expit(z))
    marginal = np.tensordot(each, normal, 1)
    a, b = marginal.prod(axis=1) * stats.norm.pdf(mu, 0, 1.5)[:, None]
    joint = a[:, None] * b * stats.halfnorm.pdf(sigma)
    joint /= joint.sum()
    at_zero = np.trace(joint.sum(axis=2)) / (mu[1] - mu[0])
    first = each[0, 0] * np.tensordot(normal, joint.sum(axis=1) / marginal[0, 0], 2)
    return (
        stats.norm.pdf(0, 0, 1.5 * 2**0.5) / at_zero,
        (joint.sum(axis=2) * (mu - mu[:, None])).sum(),
        expit(np.interp(0.5, (first.cumsum() - first / 2) / first.sum(), z)),
    )


@pytest.mark.parametrize("steps", [None, 1000])
def test_the_bayes_factor_and_the_shrinkage_are_those_of_plain_integration(integrated, steps):
    factor, mean, person = integrated
    fits = cl.fit(coin_tossers(COUNTS, 20), "guessing", hierarchical=True, steps=steps)
    row = fits.group.set_index("quantity").loc["difference"]
    assert row["condition"] == "b minus a"
    assert row["bayes_factor"] == pytest.approx(factor, rel=0.35)
    assert fits.draws["bias difference b minus a"].mean() == pytest.approx(mean, abs=0.03)
    assert fits["bias"][0] == pytest.approx(person, abs=0.006)
    assert person > 6 / 20 + 0.05


@pytest.mark.parametrize("steps", [0, 1000])
def test_progress_moves_with_the_chains(steps):
    shares = []
    trials, note = coin_tossers(COUNTS, 20), lambda done, total: shares.append(done / total)
    cl.fit(trials, "guessing", hierarchical=True, steps=steps, progress=note)
    assert len({round(share, 2) for share in shares}) > 25
    assert max(shares) <= 1


def test_the_rank_test_is_scipys():
    group = cl.fit(coin_tossers(COUNTS, 20), "guessing", hierarchical=True).group
    expected = stats.mannwhitneyu(*COUNTS, use_continuity=False, method="asymptotic").pvalue
    assert group["p_holm"].max() == pytest.approx(expected, rel=0.3)  # fits need not tie exactly


def test_a_crossed_design_has_main_effects():
    """The story matters, and each delay has the very same people."""
    one = coin_tossers(COUNTS, 20).assign(story=lambda table: table["condition"])
    trials = pd.concat(
        one.assign(delay=delay, **{c: one[c] + delay for c in ("participant", "condition")})
        for delay in ("short", "long")
    )
    fits = cl.fit(trials, "guessing", hierarchical=True, factors=["story", "delay"])
    effects = fits.group.set_index("factor")
    assert (effects.index == "").sum() == 4 + 1 + 6  # locations, the spread and pairs
    means = np.log(fits.draws.filter(like="location") / (1 - fits.draws.filter(like="location")))
    story = sum(
        means[f"bias location b{delay}"] - means[f"bias location a{delay}"]
        for delay in ("short", "long")
    )
    assert effects.at["story", "condition"] == "story b minus story a"
    assert effects.at["story", "estimate"] == pytest.approx(np.median(story / 2))
    assert effects.at["story", "bayes_factor"] > 30
    assert effects.at["story", "p_holm"] < 0.01
    # Half the sum of four means has the prior SD of one, and the posterior is about normal.
    delay = fits.draws.filter(like="difference delay").iloc[:, 0]
    expected = stats.norm.pdf(0, 0, 1.5) / stats.norm.pdf(0, delay.mean(), delay.std())
    assert effects.at["delay", "bayes_factor"] == pytest.approx(expected, rel=0.15)
    assert effects.at["delay", "p_holm"] == 1


def test_the_seed_settles_the_result_and_the_workers_do_not():
    trials = respond(gratings(8, 200), "gcm", {"specificity": 8})
    one, same, other = (
        cl.fit(trials, "gcm", hierarchical=True, seed=seed, workers=workers, fix={"w1": 0.5})
        for seed, workers in ((1, 1), (1, 2), (2, 1))
    )
    for name in ("group", "draws"):
        pd.testing.assert_frame_equal(getattr(one, name), getattr(same, name), check_exact=True)
    assert one["specificity"].equals(same["specificity"])
    assert not one.draws.equals(other.draws)


def test_pi_at_the_very_ends_of_its_range():
    trials = plankton(20, 80)
    first = trials["participant"] < "p0010"
    parts = [
        respond(trials[rows], "disc-lm", {"pi": pi, "delta": 2}).assign(condition=name)
        for rows, pi, name in ((first, 0, "never"), (~first, 1, "sure"))
    ]
    fits = cl.fit(pd.concat(parts), "disc-lm", hierarchical=True)
    group = fits.group.set_index(LABELS)
    assert group["converged"].all()
    assert group.loc[("pi", "difference", "sure minus never"), "bayes_factor"] > 30
    assert group.loc[("delta", "difference", "sure minus never"), "bayes_factor"] < 1
    medians = fits.groupby("condition")["pi"].median()
    assert medians["never"] < 0.3
    assert medians["sure"] > 0.999


def test_four_parameters_with_weights_among_them():
    truth = {"specificity": 8, "w1": 0.5, "w2": 0.3, "w3": 0.1, "w4": 0.1}
    chance = np.random.default_rng(0)
    one = pd.DataFrame(chance.random((24, 4)), columns=["x1", "x2", "x3", "x4"]).assign(
        phase=["study"] * 8 + ["test"] * 16, category=list("AB" * 4) + [None] * 16
    )
    trials = pd.DataFrame({"participant": range(10)}).merge(one, how="cross")
    trials["choice"] = np.where(trials["phase"] == "test", "A", None)
    p = cl.predict(trials, "gcm", truth).dropna()
    tests = trials.loc[p.index].assign(count=chance.binomial(100, p))
    others = tests.assign(choice="B", count=100 - tests["count"])
    trials = pd.concat([trials.drop(p.index), tests, others])
    fits = cl.fit(trials, "gcm", hierarchical=True, intervals=True)
    located = fits.group.query("quantity == 'location'").set_index("parameter")
    assert located["converged"].all()
    assert located["estimate"].to_dict() == pytest.approx(truth, rel=0.2)
    assert fits[["w1", "w2", "w3", "w4"]].sum(axis=1).to_numpy() == pytest.approx(1)
    assert (fits["w4_low"] < fits["w4"]).all()
    assert (fits["w4"] < fits["w4_high"]).all()


def test_a_grid_that_is_too_coarse_is_owned_up_to_and_by_default_replaced(monkeypatch):
    monkeypatch.setitem(posterior.NODES, 1, 7)
    chance = np.random.default_rng(0)
    trials = coin_tossers(chance.binomial(4000, expit(chance.normal(0, 0.3, (2, 20)))), 4000)
    trials.to_csv("trials.csv", index=False)
    line = "fit trials.csv --model guessing --hierarchical --steps 0 -o out"
    output = CliRunner().invoke(main, line.split()).output
    assert "NOT CONVERGED: the grid under each person's likelihood is too coarse" in output
    assert "--steps 16000" in output
    assert pd.read_csv("out/fits.csv")["flags"].str.contains("not converged").all()
    group = cl.fit(trials, "guessing", hierarchical=True).group
    assert group["converged"].all()
    assert set(group["method"]) == {"exact"}


def test_chains_that_disagree_are_owned_up_to(caplog):
    def run(batch, values):  # The data allow only two needles, far apart.
        p = 0.5 + 0.45 * np.exp(-1e4 * np.sin(40 * values["a"]) ** 2)
        return np.array([p, 1 - p])

    model = cl.Model("needles", Vectorised(run), [cl.Parameter("a", 0.5, (0, 1), True)])
    trials = coin_tossers([[190] * 4] * 2, 200)
    group = cl.fit(trials, replace(model, learns=False), hierarchical=True, steps=1000).group
    assert not group["converged"].any()
    assert "needles has not converged" in caplog.text


def test_a_researchers_own_learner():
    class Leaning:
        def __init__(self, n_features, n_categories, bias):
            self.bias = bias

        def predict(self, x):
            return [self.bias, 1 - self.bias]

        def learn(self, x, category):
            pass

    model = cl.Model("leaning", Leaning, [cl.Parameter("bias", 0.5, (0, 1), True)], learns=False)
    own, built_in = (
        cl.fit(coin_tossers(COUNTS, 20), one, hierarchical=True).group
        for one in (model, "guessing")
    )
    assert errors(own, built_in).max() < 0.08


def test_a_parameter_is_reported_only_where_it_has_a_bearing():
    people = [f"p{n}" for n in range(12)]
    both = (
        lines(people=people[:6], condition="two"),
        lines(b=[], people=people[6:], condition="one"),
    )
    trials = pd.concat(respond(part, "gcm", {}) for part in both)
    fits = cl.fit(trials, "gcm", hierarchical=True)
    threshold = fits.group.query("parameter == 'threshold'")
    assert list(threshold["condition"]) == ["one", ""]
    assert fits["threshold"].notna().equals(fits["condition"] == "one")


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_draws_open_in_arviz():
    az = pytest.importorskip("arviz")
    coin_tossers(COUNTS, 20).to_csv("trials.csv", index=False)
    CliRunner().invoke(
        main, ["fit", "trials.csv", "--model", "guessing", "--hierarchical", "-o", "."]
    )
    draws = pd.read_csv("draws.csv", index_col=["chain", "draw"]).to_xarray()
    summary, group = az.summary(draws, round_to="none"), pd.read_csv(Path("group.csv"))
    assert summary["ess_bulk"].to_numpy() == pytest.approx(group["ess"], rel=0.03)
    assert summary["r_hat"].to_numpy() == pytest.approx(group["r_hat"], abs=0.005)


@pytest.mark.parametrize("mean", [0, 1.5, 3, 8])
def test_savage_dickey_on_normal_draws(mean):
    draws = np.random.default_rng(0).normal(mean, 1, 8000)
    spread = np.random.default_rng(1).random(8000)
    exact = np.log10(stats.norm.pdf(0, 0, 2) / stats.norm.pdf(0, mean, 1))
    found = diagnostics.log10_bayes_factor(draws, spread, 2, 8000)
    assert found == pytest.approx(exact, 0.04, 0.08)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pooled": True}, "cannot be pooled"),
        ({"loss": "mse"}, "rest on the likelihood"),
        ({"steps": 5}, "from 1000 to"),
        ({"seed": -1}, "0 or more"),
        ({"fix": {"bias": 0.5}}, "a free parameter"),
        ({"keep": "participant=a0,a1"}, "at least 3 participants"),
    ],
)
def test_what_cannot_be_fitted_is_refused(options, message):
    with pytest.raises(cl.AnalysisError, match=message):
        cl.fit(coin_tossers(COUNTS, 20), "guessing", hierarchical=True, **options)
