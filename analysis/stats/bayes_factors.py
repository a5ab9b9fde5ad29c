"""Default Bayes factors for condition effects on a gradient (Rouder et al., 2012), on arrays.

`means` is a participants x stimulus values matrix of mean responses, with NaN for missing cells,
and `groups` holds each participant's condition.
"""

import math
import sys
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.stats.mixed_model import cross_products
from categorylab.analysis.stats.quadrature import Integral, integrate

FIXED_SCALE = 0.5
RANDOM_SCALE = 1.0
SCALE_LIMITS = (0.01, 100.0)

# Large terms come first, where the grid is still small; the condition's effect is read off last.
MODELS = {
    "value+condition": ("value", "condition"),
    "interaction": ("interaction", "value", "condition"),
}


@dataclass(frozen=True)
class BayesFactor:
    """Evidence for one model against another. `error` is proportional."""

    log_bf: float
    error: float

    @classmethod
    def of(cls, model: Integral, against: Integral) -> "BayesFactor":
        return cls(model.log_value - against.log_value, model.error + against.error)

    @property
    def bf(self) -> float:
        """Infinite past 1e308, where `log_bf` still holds the answer."""
        return math.exp(self.log_bf) if self.log_bf < math.log(sys.float_info.max) else math.inf

    @property
    def columns(self) -> dict[str, float]:
        return {"bf": self.bf, "error": self.error, "log10_bf": self.log_bf / math.log(10)}


@dataclass(frozen=True)
class Difference:
    """A posterior mean with its central 95% interval."""

    mean: float
    low: float
    high: float
    p_positive: float


def bayes_factors(
    means: np.ndarray, groups: np.ndarray, *, scale: float = FIXED_SCALE
) -> dict[str, BayesFactor]:
    """The `value+condition` and `interaction` models against value only.

    `scale` is the prior's r for all fixed terms, as BayesFactor's `rscaleFixed`.
    """
    check_scale(scale)
    data = cross_products(means, groups)
    if not len(data.columns["condition"]):
        raise AnalysisError("Bayes factors need participants in at least two conditions.")
    null = integrate(data, ("value",), scale, RANDOM_SCALE)
    return {
        name: BayesFactor.of(integrate(data, terms, scale, RANDOM_SCALE), null)
        for name, terms in MODELS.items()
    }


def against_intercept(
    means: np.ndarray, groups: np.ndarray, *, scale: float = FIXED_SCALE
) -> BayesFactor:
    """The value-only model against one with nothing but an intercept for each participant."""
    data = cross_products(means, groups)
    return BayesFactor.of(*(integrate(data, t, scale, RANDOM_SCALE) for t in (["value"], [])))


def posterior_difference(
    means: np.ndarray, groups: np.ndarray, *, scale: float = FIXED_SCALE
) -> Difference:
    """The second of two groups (in sorted order) minus the first, under value + condition."""
    from scipy.optimize import brentq

    check_scale(scale)
    data = cross_products(means, groups)
    if len(data.columns["condition"]) != 1:
        raise AnalysisError("A posterior difference is between exactly two conditions.")
    posterior = integrate(data, MODELS["value+condition"], scale, RANDOM_SCALE)

    # At each node the effect is a t variable; the levels lie √2 effects apart.
    unit = math.sqrt(2) * np.nanstd(means)
    df, nodes, weights = data.n_observations - 1, posterior.nodes, posterior.weights.ravel()
    centres = unit * nodes.effect.ravel()
    spreads = unit * np.sqrt(nodes.effect_variance.ravel() * nodes.residual.ravel() / df)

    def below(x: float) -> float:
        return float(weights @ stdtr(df, (x - centres) / spreads))

    reach = (centres - 10 * spreads).min(), (centres + 10 * spreads).max()
    low, high = (brentq(lambda x, p=p: below(x) - p, *reach) for p in (0.025, 0.975))
    return Difference(float(weights @ centres), low, high, min(max(1 - below(0), 0.0), 1.0))


def check_scale(scale: float) -> None:
    low, high = SCALE_LIMITS
    if not low <= scale <= high:
        raise AnalysisError(f"The prior's scale must be from {low:g} to {high:g}, not {scale:g}.")
