from fractions import Fraction
from math import prod

import pandas as pd
import pytest

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.papers.jarecki.design import (
    search_environment,
    separation,
    under_independence,
)


def environment(rows):
    return pd.DataFrame(
        {**{f"x{d + 1}": int(bit) for d, bit in enumerate(stimulus)}, "p": p, "p_a": p_a}
        for stimulus, (p, p_a) in rows.items()
    )


def papers(common, rare, blank):
    return environment({"111": common, "100": rare, "010": rare, "001": rare, "000": blank})


def exactly(table):
    """The score, and each stimulus's P(A) under independence, in fractions."""
    rows = [(x, Fraction(str(p)), Fraction(str(p_a))) for *x, p, p_a in table.to_numpy().tolist()]

    def support(stimulus, share):
        total = sum(p * share(p_a) for _, p, p_a in rows)
        return total * prod(
            sum(p * share(p_a) for x, p, p_a in rows if x[d] == value) / total
            for d, value in enumerate(stimulus)
        )

    score, assumed, half = 0, [], Fraction(1, 2)
    for x, p, p_a in rows:
        a, b = support(x, lambda q: q), support(x, lambda q: 1 - q)
        assumed.append(a / (a + b))
        if (p_a - half) * (assumed[-1] - half) < 0:
            score += p**2 * (p_a - assumed[-1]) ** 2
    assert sum(p for _, p, _ in rows) == 1
    return float(score), list(map(float, assumed))


def test_the_papers_environments():
    first = papers((0.39, 1), (0.11, 0), (0.28, 1))
    assert separation(first) == pytest.approx(0.0471, abs=5e-5)
    assert list(under_independence(first)) == pytest.approx([0.91, *[0.58] * 3, 0.33], abs=0.01)
    second = papers((0.38, 0.95), (0.11, 0.25), (0.29, 0.94))
    assert list(under_independence(second)) == pytest.approx([0.89, *[0.65] * 3, 0.48], abs=0.015)
    assert separation(second) == pytest.approx(exactly(second)[0])


def test_a_tie_or_an_agreement_scores_nothing():
    xor = {"00": (0.25, 1), "01": (0.25, 0), "10": (0.25, 0), "11": (0.25, 1)}
    assert separation(environment(xor)) == 0
    assert separation(environment({"00": (0.5, 0.9), "11": (0.5, 0.2), "01": (0, 1)})) == 0
    assert separation(environment({"0": (0.5, 1), "1": (0.5, 1)})) == 0


@pytest.mark.parametrize("seed", [0, 1, 2**40])
def test_the_search_beats_the_papers_environment(seed):
    found = search_environment(seed=seed)
    score, assumed = exactly(found)
    assert list(found) == ["x1", "x2", "x3", "p", "p_a"]
    assert score >= 0.0475
    assert separation(found) == pytest.approx(score)
    assert min(abs(p - 0.5) for p in [*assumed, *found["p_a"]]) >= 0.02
    assert found.equals(found.round({"p": 3, "p_a": 2}))


@pytest.mark.parametrize(
    ("n_features", "most", "least", "margin"),
    [(3, 0.95, 0.05, 0.02), (3, 0.875, 0.16, 0.06), (2, 1, 0.25, 0), (4, 0.9, 0, 0.02)],
)
def test_limits_are_honoured(n_features, most, least, margin):
    found = search_environment(n_features, most, min_frequency=least, margin=margin)
    score, assumed = exactly(found)
    assert score > 0.005
    assert found["p_a"].between(1 - most - 1e-12, most).all()
    assert found["p"].min() >= max(least, 0.001)
    assert min(abs(p - 0.5) for p in [*assumed, *found["p_a"]]) >= max(margin - 1e-12, 1e-9)


def test_a_seed_repeats():
    assert search_environment(3, 0.7, seed=5).equals(search_environment(3, 0.7, seed=5))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_features": 1}, "2 to 5 features"),
        ({"n_features": 40}, "2 to 5 features"),
        ({"max_class_probability": 95}, "from 0.52 to 1, not 95"),
        ({"max_class_probability": 0.5}, "from 0.52 to 1"),
        ({"max_class_probability": float("nan")}, "from 0.52 to 1"),
        ({"min_frequency": 0.4}, "0 to 0.25"),
        ({"margin": -0.1}, "margin"),
        ({"seed": -1}, "seed"),
        ({"n_features": 2, "max_class_probability": 0.7, "margin": 0.2}, "found no environment"),
    ],
)
def test_impossible_limits_are_refused(options, message):
    with pytest.raises(AnalysisError, match=message):
        search_environment(**options)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (environment({"0": (0.5, 1), "1": (0.4, 0)}), "sums to 0.9"),
        (environment({"0": (0.5, 1), "2": (0.5, 0)}), "features of 0 or 1"),
        (environment({"0": (1, 1)}).drop(columns="p_a"), "columns"),
    ],
)
def test_what_is_no_environment_is_refused(table, message):
    with pytest.raises(AnalysisError, match=message):
        separation(table)
