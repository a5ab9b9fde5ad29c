"""ALCOVE's hierarchical fit beside a long, plain Metropolis chain. It takes ten minutes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import categorylab as cl
from benchmarks.hierarchical import JARECKI
from benchmarks.results import Result
from categorylab import read_trials
from categorylab.analysis.fitting.hierarchy.diagnostics import effective_size
from categorylab.analysis.fitting.hierarchy.likelihood import Likelihood
from categorylab.analysis.fitting.plan import Plan
from categorylab.analysis.fitting.space import Options
from categorylab.analysis.models import get_model

PLAIN_CHAINS, PLAIN_STEPS = 8, 60_000


def plain_alcove(steps: int = PLAIN_STEPS) -> pd.DataFrame:
    """Random walks on one parameter at a time, and Gibbs steps. Only the likelihood is ours."""
    plan = Plan.usual(read_trials(JARECKI), get_model("alcove"), Options({}, (), {}))
    likelihood, people = Likelihood.of(plan, plan.fitted)
    names, n, chance = likelihood.scales.names, len(people), np.random.default_rng(0)
    centre = np.log([likelihood.scales.parameters[name].default for name in names])
    mu, sigma = np.tile(centre, (PLAIN_CHAINS, 1, 1)), np.ones((PLAIN_CHAINS, 1, 4))
    z = mu + 0.3 * chance.normal(size=(PLAIN_CHAINS, n, 4))
    fit, kept = likelihood(z), []
    for step in range(steps):
        size = sigma * 3 * 0.1 ** chance.random((PLAIN_CHAINS, n, 1))
        new = z + size * chance.normal(size=z.shape) * (np.arange(4) == step % 4)
        new_fit = likelihood(new)
        gain = new_fit - fit - (((new - mu) ** 2 - (z - mu) ** 2) / sigma**2).sum(axis=2) / 2
        taken = np.log(chance.random(fit.shape)) < gain
        z, fit = np.where(taken[..., None], new, z), np.where(taken, new_fit, fit)
        precision = n / sigma**2 + 1 / 9
        mean = (z.sum(axis=1, keepdims=True) / sigma**2 + centre / 9) / precision
        mu = chance.normal(mean, precision**-0.5)
        squares = ((z - mu) ** 2).sum(axis=1, keepdims=True)
        other = np.sqrt(squares / chance.chisquare(n - 1, sigma.shape))
        sigma = np.where(chance.random(mu.shape) < np.exp((sigma**2 - other**2) / 2), other, sigma)
        kept.append(np.hstack([mu[:, 0], sigma[:, 0]]))
    draws = np.array(kept[steps // 10 :: 4])
    index = pd.MultiIndex.from_product([["location", "spread"], names])
    ends = np.quantile(draws, [0.5, 0.025, 0.975], axis=(0, 1)).T
    return pd.DataFrame(ends, index, ["estimate", "low", "high"]).assign(ess=effective_size(draws))


def gap(group: pd.DataFrame, plain: pd.DataFrame) -> pd.DataFrame:
    """On the log scale, as shares of the plain chain's interval."""
    ours = group.set_index(["quantity", "parameter"]).loc[plain.index, ["estimate", "low", "high"]]
    ours.iloc[:4] = np.log(ours.iloc[:4])
    return (ours - plain[ours.columns]).abs().div(plain["high"] - plain["low"], axis="index")


def run() -> Iterator[Result]:
    what = "ALCOVE's largest gap to a long, plain chain"
    if not JARECKI.exists():
        yield Result(what, None, "%", note="needs the reference data")
        return
    group, plain = cl.fit(JARECKI, "alcove", hierarchical=True).group, plain_alcove()
    note = f"of an interval's width; the chain's least ESS is {plain['ess'].min():.0f}"
    yield Result(what, 100 * gap(group, plain).max(axis=None), "%", 15, note=note)
