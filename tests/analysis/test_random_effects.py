"""Model comparison for groups, against exact sums and sampling."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import gammaln

from categorylab.analysis.stats.comparison import compare, summarise
from categorylab.analysis.stats.random_effects import random_effects


@pytest.mark.parametrize("counts", [(7, 3), (12, 5, 3), (40, 2, 2, 0)])
def test_where_each_persons_model_is_certain(counts):
    """The posterior is then exactly Dirichlet, and both evidences have closed forms."""
    k, n, alpha = len(counts), sum(counts), np.add(counts, 1)
    found = random_effects(pd.DataFrame(np.repeat(100 * np.eye(k), counts, axis=0) - 900))
    winners = np.random.default_rng(0).dirichlet(alpha, 400_000).argmax(axis=1)
    exceedance = np.bincount(winners, minlength=k) / len(winners)
    risk = 1 / (1 + np.exp(gammaln(alpha).sum() - gammaln(n + k) + gammaln(k)) * float(k) ** n)
    assert found["frequency"].to_numpy() == pytest.approx(alpha / alpha.sum())
    assert found["exceedance"].to_numpy() == pytest.approx(exceedance, abs=0.002)
    protected = exceedance * (1 - risk) + risk / k
    assert found["protected_exceedance"].to_numpy() == pytest.approx(protected, abs=0.002)


def test_graded_evidence_is_near_the_exact_posterior():
    lead = np.random.default_rng(1).normal(3, 6, 30)
    r = (np.arange(10_000) + 0.5) / 10_000
    likelihood = (r[:, None] * np.exp(lead) + 1 - r[:, None]).prod(axis=1)
    equal = ((np.exp(lead) + 1) / 2).prod()
    risk = equal / (equal + likelihood.mean())
    exceeds = likelihood[r > 0.5].sum() / likelihood.sum()
    found = random_effects(pd.DataFrame({"a": lead, "b": 0})).loc["a"]
    assert found["frequency"] == pytest.approx(np.average(r, weights=likelihood), abs=0.01)
    assert found["protected_exceedance"] == pytest.approx(exceeds * (1 - risk) + risk / 2, abs=0.03)


def test_each_condition_is_apart_and_one_person_does_not_decide():
    leads = {"x": [30] * 9 + [-1000], "y": [-30] * 10}
    rows = [
        (f"{condition}{person}", condition, model, 2000 - lead * (model == "a"))
        for condition, each in leads.items()
        for person, lead in enumerate(each)
        for model in "ab"
    ]
    fits = pd.DataFrame(rows, columns=["participant", "condition", "model", "bic"])
    summary = summarise(compare(fits.assign(aic=fits["bic"], n_trials=9)), "condition")
    a = summary[summary["model"] == "a"].set_index("condition")
    assert summary["model"][0] == "b"  # by the summed BIC
    expected = stats.beta.sf(0.5, [10, 1], [2, 11])
    assert a["exceedance"].to_numpy() == pytest.approx(expected, abs=5e-4)
