"""Bayesian generalization over intervals (Tenenbaum & Griffiths, 2001; Navarro, Dry & Lee, 2012).

The likelihood (1 − θ + θ/size)^n is a binomial mixture over k, the number of examples that were
strongly sampled. For each k the integrand is a power of the size, which has a closed form.
"""

import numpy as np

from categorylab.analysis.models.base import POSITIVE, Model, Parameter, Values, logistic
from categorylab.analysis.models.batch import Batch

# No interval reaches past 0 or 1, so a stimulus exactly there is moved inside to avoid 0/0.
EDGE = 1e-6
TINY = 1e-300

PARAMETERS = (
    Parameter("theta", 0.9, (0, 1), free=True, scale="log"),
    Parameter("phi", 1, (0.05, 20), scale="log", limits=(0.05, 100)),
    Parameter("base_rate", 0, (0, 1), needs="two categories"),
    Parameter("pseudo_count", 1, (0, 100), scale="log", limits=POSITIVE, needs="two categories"),
    Parameter("gamma", 1, (0.1, 20), scale="log", limits=POSITIVE, needs="two categories"),
)


def predict(batch: Batch, values: Values) -> np.ndarray:
    a = _log_generalization(batch, batch.counts[0], values)
    if batch.one_category:
        return np.exp(a)
    b = _log_generalization(batch, batch.counts[1], values)
    n_a, n_b = (np.log(n + values["pseudo_count"] + TINY) for n in batch.counts.sum(axis=-1))
    return logistic(values["gamma"] * (a - b) + values["base_rate"] * (n_a - n_b))


def _log_generalization(batch: Batch, counts: np.ndarray, values: Values) -> np.ndarray:
    """Log probability that the interval behind these examples holds each probe."""
    # Rounded, as identical examples leave no room for a probe that is off by a rounding error.
    y = batch.probes[..., 0].round(12).clip(EDGE, 1 - EDGE)
    x = batch.stimuli[:, None, :, 0].round(12).clip(EDGE, 1 - EDGE)
    n, phi = counts.sum(axis=-1), values["phi"]
    low = np.where(counts > 0, x, 1 - EDGE).min(axis=-1)
    high = np.where(counts > 0, x, EDGE).max(axis=-1)
    k = np.arange(n.max() + 1)[:, None, None, None]
    mixture = _log_binomial(k, n, values["theta"])
    with_probe = _log_sum(mixture + _log_masses(np.minimum(low, y), np.maximum(high, y), phi, k))
    examples = _log_sum(mixture + _log_masses(np.minimum(low, high), high, phi, k))
    everything = -np.log(phi * (phi + 1))
    return np.minimum(with_probe - np.where(n > 0, examples, everything), 0)


def _log_binomial(k: np.ndarray, n: np.ndarray, theta: np.ndarray) -> np.ndarray:
    log_factorial = np.log(np.maximum(k.ravel(), 1)).cumsum()
    weak = np.maximum(n - k, 0)
    ways = np.where(k <= n, log_factorial[n] - log_factorial[k] - log_factorial[weak], -np.inf)
    with np.errstate(divide="ignore"):
        # A huge finite log of 0 keeps 0 × log 0 at 0.
        log_strong, log_weak = (np.maximum(np.log(p), -1e200) for p in (theta, 1 - theta))
    return ways + k * log_strong + weak * log_weak


def _log_sum(terms: np.ndarray) -> np.ndarray:
    largest = terms.max(axis=0)
    terms -= largest
    # exp is slow where it underflows.
    np.maximum(terms, -50, out=terms)
    return np.log(np.exp(terms, out=terms).sum(axis=0)) + largest


def _log_masses(low: np.ndarray, high: np.ndarray, phi: np.ndarray, k: np.ndarray) -> np.ndarray:
    if phi.size > 1 or low.size == 1:
        return _log_mass(low, high, phi + 1 - k)
    # People mostly share their ranges, so each distinct range is worked out once.
    ranges, place = np.unique((low + 1j * high).ravel(), return_inverse=True)
    masses = _log_mass(ranges.real, ranges.imag, phi.item() + 1 - k.reshape(-1, 1))
    return masses.take(place, axis=1).reshape(len(k), 1, *low.shape)


def _log_mass(low: np.ndarray, high: np.ndarray, c: np.ndarray) -> np.ndarray:
    """Log of the integral of size^(c − 2) over all intervals that hold [low, high].

    The integral is (span^c − high^c − (1 − low)^c + 1) / (c (c − 1)). It is rearranged so as to
    pass smoothly through c = 0 and c = 1, with span^c taken out where that could overflow.
    """
    logs = np.log(np.maximum(high - low, TINY)), np.log(high), np.log1p(-low)
    upper = c > 0.5
    inner = np.maximum(np.abs(np.where(upper, c - 1, c)), 1e-30)
    outer = np.minimum(c, 1.0 * upper)
    taken_out = np.minimum(c, 0) * logs[0]
    span, left, right = (np.exp(outer * s - taken_out) * np.expm1(inner * s) for s in logs)
    total = (span - left - right) / (inner * np.where(upper, c, c - 1))
    return np.log(np.maximum(total, TINY)) + taken_out


def objection(x: np.ndarray, one_category: bool) -> str:
    if x.shape[1] > 1:
        return f"it needs stimuli with one feature, and these have {x.shape[1]}"
    return "it needs x1 between 0 and 1" if x.min() < 0 or x.max() > 1 else ""


MIXED = Model("bayesian", predict, PARAMETERS, objection, width=lambda _, examples: examples + 1)
MODELS = (
    MIXED,
    MIXED.variant("bayesian-strong", theta=1),
    MIXED.variant("bayesian-weak", theta=0),
    MIXED.variant("bayesian-base-rates", base_rate=1),
    MIXED.variant("bayesian-strong-base-rates", theta=1, base_rate=1),
    MIXED.variant("bayesian-weak-base-rates", theta=0, base_rate=1),
)
