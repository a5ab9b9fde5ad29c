import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, special, stats

from categorylab import contrast
from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.stats.bayes_factors import bayes_factors, posterior_difference
from tests.analysis.simulated_tables import gradient_matrix
from tests.needs import unavailable

R_SCRIPT = Path(__file__).resolve().parents[2] / "benchmarks" / "bayes_factors.R"
EXACT = {
    "contrast_balanced_228.csv": (10.955, 0.13185),
    "contrast_unequal_null_154.csv": (0.25714, 0.0025022),
    "contrast_missing_cells_199.csv": (1.10555, 0.081778),
    "contrast_small_16.csv": (0.75009, 0.54133),
}


def matrix_of(path):
    wide = pd.read_csv(path).pivot_table("rating", ["participant", "condition"], "x1")
    return wide.to_numpy(), wide.index.get_level_values("condition").to_numpy()


def kernel(levels):
    return (levels[:, None] == levels) - 1 / len(set(levels))


def log_evidence(y, person, kernels, scale=0.5):
    """Average the likelihood over the prior, with the full covariance of the observations."""
    n, kernels = len(y), [person[:, None] == person, *kernels]
    centre = linalg.null_space(np.ones((1, n)))
    kernels, y = np.array([centre.T @ k @ centre for k in kernels]), centre.T @ y
    uniform = stats.qmc.Sobol(len(kernels), seed=1).random_base2(15)
    scales = np.array([1] + [scale] * (len(kernels) - 1))
    g = stats.invgamma(0.5, scale=scales**2 / 2).ppf(uniform)
    covariance = np.eye(n - 1) + np.tensordot(g, kernels, axes=1)
    form = np.linalg.solve(covariance, y) @ y
    return special.logsumexp(-(np.linalg.slogdet(covariance)[1] + (n - 1) * np.log(form)) / 2)


def by_brute_force(means, groups, scale):
    person, value = np.nonzero(~np.isnan(means))
    kernels = [kernel(value), kernel(groups[person])]
    kernels.append(kernels[0] * kernels[1])
    logs = [log_evidence(means[person, value], person, kernels[:n], scale) for n in (1, 2, 3)]
    return np.exp(np.array(logs[1:]) - logs[0])


def test_value_against_the_intercept_agrees_with_the_full_covariance():
    means, groups = gradient_matrix((2, 3), 3, seed=3)
    person, value = np.nonzero(~np.isnan(means))
    with_value, without = (log_evidence(means.ravel(), person, k) for k in ([kernel(value)], []))
    table = {"participant": person, "condition": groups[person], "x1": 0.5 + value / 20}
    found = contrast(pd.DataFrame(table).assign(rating=0.5 + means.ravel() / 20))
    assert found.tables["intercept_only"]["bf"][0] == pytest.approx(
        np.exp(with_value - without), 0.01
    )


def test_two_factors_agree_with_the_full_covariance():
    means, groups = gradient_matrix((2, 2, 2, 3), 2, effect=0.6, seed=3)
    person, block = np.nonzero(~np.isnan(means))
    a, b = np.divmod(groups[person], 2)
    table = {"participant": person, "condition": groups[person], "block": block + 1, "a": a, "b": b}
    table |= {"x1": 0.5, "category": "A", "rating": 0.5 + means.ravel() / 20}
    found = contrast(pd.DataFrame(table), factors=["a", "b"]).tables["learning_effects"]
    models = [[kernel(a)], [kernel(b)], [kernel(a), kernel(b)]]
    models.append([*models[2], kernel(a) * kernel(b)])
    only_a, only_b, both, full = (
        log_evidence(means.ravel(), person, [kernel(block), *m]) for m in models
    )
    expected = np.exp([both - only_b, both - only_a, full - both])
    assert list(found.set_index("effect")["bf"][["a", "b", "a × b"]]) == pytest.approx(
        expected, 0.02
    )


@pytest.mark.parametrize("name", EXACT)
def test_reference_values_lie_within_the_stated_error(shared, name):
    factors = bayes_factors(*matrix_of(shared(name)))
    for factor, exact in zip(factors.values(), EXACT[name], strict=True):
        assert 0 < factor.error < 3e-4
        assert factor.bf == pytest.approx(exact, rel=factor.error + 5e-5)  # five digits are given


def test_posterior_difference_agrees_with_r(shared):
    found = posterior_difference(*matrix_of(shared("contrast_balanced_228.csv")))
    assert (found.mean, found.low, found.high) == pytest.approx((0.081, 0.027, 0.136), abs=0.002)


@pytest.mark.parametrize(
    ("sizes", "n_values", "missing", "scale"),
    [
        ((2, 2), 3, 0, 0.5),
        ((2, 3, 2), 3, 0.15, 0.5),
        ((1, 5), 3, 0.1, 1.0),
        ((2, 1, 2, 2), 2, 0, 0.3),
    ],
)
def test_small_designs_agree_with_the_full_covariance(sizes, n_values, missing, scale):
    means, groups = gradient_matrix(sizes, n_values, missing=missing, seed=3)
    found = [factor.bf for factor in bayes_factors(means, groups, scale=scale).values()]
    assert found == pytest.approx(by_brute_force(means, groups, scale), rel=0.003)


@pytest.mark.parametrize(("sizes", "missing"), [((6, 6, 6), 0), ((4, 13), 0.2)])
def test_agrees_with_bayesfactor_in_r(sizes, missing):
    probe = ["Rscript", "-e", "stopifnot(nzchar(system.file(package='BayesFactor')))"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        unavailable("R with the BayesFactor package is not installed")
    means, groups = gradient_matrix(sizes, 4, effect=0.7, missing=missing)
    person, value = np.nonzero(~np.isnan(means))
    long = {"participant": person, "condition": groups[person], "x1": value}
    pd.DataFrame(long | {"rating": means[person, value]}).to_csv("trials.csv")
    printed = subprocess.check_output(["Rscript", R_SCRIPT, "trials.csv", "30000"])
    theirs = np.array(printed.split()[1:], dtype=float).reshape(2, 2)
    for ours, (bf, error) in zip(bayes_factors(means, groups).values(), theirs, strict=True):
        assert error < 0.03
        assert ours.bf == pytest.approx(bf, rel=4 * error)


def test_order_units_and_labels_do_not_matter():
    means, groups = gradient_matrix((9, 14, 11), missing=0.1)
    order = np.random.default_rng(0).permutation(len(groups))
    relabelled = np.array(["z", "a", "m"])[groups]
    moved = bayes_factors(100 * means[order, ::-1] + 1e4, relabelled[order])
    for model, factor in bayes_factors(means, groups).items():
        assert moved[model].log_bf == pytest.approx(factor.log_bf, abs=factor.error)
    assert bayes_factors(means, groups) == bayes_factors(means, groups)


def test_a_huge_sample_and_effect_keep_their_logarithm():
    means, groups = gradient_matrix((6000, 4000), effect=2)
    factor = bayes_factors(means, groups)["value+condition"]
    # With so many people the evidence is BIC's, on their means, to within a constant.
    explained = stats.pearsonr(means.mean(axis=1), groups).statistic ** 2
    assert factor.log_bf == pytest.approx(-5000 * np.log1p(-explained) - np.log(10_000) / 2, abs=5)
    assert factor.bf == np.inf
    assert factor.error < 1e-3
    difference = posterior_difference(means, groups)
    classical = stats.ttest_ind(means[6000:].mean(axis=1), means[:6000].mean(axis=1))
    assert (difference.low, difference.high) == pytest.approx(
        classical.confidence_interval(), abs=0.002
    )


@pytest.mark.parametrize(
    ("means", "groups", "cause"),
    [
        ([[0, 1], [1, 0.5]], [0, 0], "two conditions"),
        ([[0, 1], [1, 0.5]], [0, 1], "more than one participant"),
        ([[0], [1], [0.5]], [0, 1, 1], "two or more stimulus values"),
        ([[1, 1]] * 4, [0, 0, 1, 1], "Every response is the same"),
        ([[1, 0], [1, 0], [1, 1], [1, 1]], [0, 0, 1, 1], "no noise"),
        ([[1, np.nan], [np.nan, 0.3], [0.2, np.nan], [np.nan, 0]], [0, 0, 1, 1], "Too few"),
        ([[0, 1], [1, 0.5]], [0, 1, 1], "one group for each"),
        (np.eye(200), [0, 1] * 100, "at most 101 values"),
    ],
)
def test_data_without_an_answer_are_refused(means, groups, cause):
    with pytest.raises(AnalysisError, match=cause):
        bayes_factors(np.array(means), np.array(groups))
