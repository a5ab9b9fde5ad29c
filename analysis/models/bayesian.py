"""Bayesian generalization over intervals (Tenenbaum & Griffiths, 2001; Navarro, Dry & Lee, 2012).

The likelihood (1 − θ + θ/size)^n is a binomial mixture over k, the number of examples that were
strongly sampled. For each k the integrand is a power of the size, which has a closed form.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from categorylab.analysis.models.base import (
    LOWEST_EXPONENT,
    MAX_CATEGORIES,
    TINY,
    Model,
    Vectorised,
)
from categorylab.analysis.models.batch import Arrays, Batch, category_sizes, slices
from categorylab.analysis.models.parameters import GAMMA, POSITIVE, Parameter, Values

# No interval reaches past 0 or 1, so a stimulus exactly there is moved inside to avoid 0/0.
EDGE = 1e-6
TERMS_AT_ONCE = 1_000_000

_Between = partial(Parameter, needs="several categories")
PARAMETERS = (
    Parameter("theta", 0.9, (0, 1), free=True, scale="log"),
    Parameter("phi", 1, (0.05, 20), scale="log", limits=(0.05, 100)),
    _Between("base_rate", 0, (0, 1)),
    _Between("pseudo_count", 1, (0, 100), scale="log", limits=POSITIVE),
    replace(GAMMA, role=None),  # it spares the base rates, so it is applied here
)


def run(batch: Batch, values: Values) -> np.ndarray:
    y, low, high, sizes = batch.derived(_ranges)
    candidates = max(len(values["theta"]), len(values["phi"]))
    logs = np.empty((batch.n_categories, candidates, *y.shape))
    for some in slices(y.shape[1], TERMS_AT_ONCE // (candidates * len(y) * (sizes.max() + 1))):
        for c in range(batch.n_categories):
            known = (a[:, c, some if a.shape[2] > 1 else slice(None)] for a in (low, high, sizes))
            logs[c, ..., some] = _log_generalization(y[:, some], *known, values=values)
    if batch.n_categories == 1:
        logs = values["gamma"] * np.concatenate([logs, np.log(TINY - np.expm1(logs))])
    else:
        rates = np.log(sizes.swapaxes(0, 1)[:, None] + values["pseudo_count"] + TINY)
        logs = values["gamma"] * logs + values["base_rate"] * rates
    return np.exp(np.maximum(logs - logs.max(axis=0), LOWEST_EXPONENT))


def _ranges(batch: Batch) -> Arrays:
    """The probes, and before each one every category's lowest and highest example and its size."""
    # Rounded, as identical examples leave no room for a probe that is off by a rounding error.
    y, x = (a[..., 0].round(12).clip(EDGE, 1 - EDGE) for a in (batch.probes, batch.examples))
    members = batch.members()
    low = batch.so_far(np.where(members, x[:, None], 1 - EDGE), np.minimum, 1 - EDGE)
    high = batch.so_far(np.where(members, x[:, None], EDGE), np.maximum, EDGE)
    # Where every example came before the first probe, one column serves them all.
    kept = slice(1 if (batch.seen[:, 0] == batch.seen[:, -1]).all() else None)
    return y, *(a[..., kept] for a in (low, high, *batch.derived(category_sizes)))


def _log_generalization(y: np.ndarray, *known: np.ndarray, values: Values) -> np.ndarray:
    """Log probability that the interval behind a category's examples holds each probe."""
    (low, high, n), phi = known, values["phi"]
    k = np.arange(n.max() + 1)[:, None, None, None]
    mixture = _log_binomial(k, n, values["theta"])
    with_probe = _log_sum(mixture + _log_masses(np.minimum(low, y), np.maximum(high, y), phi, k))
    examples = _log_sum(mixture + _log_masses(np.minimum(low, high), high, phi, k))
    everything = -np.log(phi * (phi + 1))
    outside = (y < low) | (y > high)
    return np.minimum(with_probe - np.where(n > 0, examples, everything), 0) * outside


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


def requires(x: np.ndarray) -> str:
    if x.shape[1] > 1:
        return f"it needs stimuli with one feature, and these have {x.shape[1]}"
    cure = 'so divide it by its scale, as in `divide={"x1": 100}`'
    return f"it needs x1 between 0 and 1, {cure}" if x.min() < 0 or x.max() > 1 else ""


MIXED = Model(
    "bayesian",
    Vectorised(run, cost=lambda stimuli, examples: examples + 1),
    PARAMETERS,
    categories=(1, MAX_CATEGORIES),
    requires=requires,
    smooth=True,
    description="Bayesian generalization over intervals of one feature",
)


def _variant(sampling: str, base_rates: bool) -> Model:
    pinned = {"": {}, "strong": {"theta": 1}, "weak": {"theta": 0}}[sampling]
    name = "-".join(filter(None, ["bayesian", sampling, "base-rates" * base_rates]))
    model = MIXED.variant(name, **pinned, **({"base_rate": 1} if base_rates else {}))
    how = f", with {sampling or 'mixed'} sampling{' and base rates' * base_rates}"
    return replace(model, description=model.description + how)


MODELS = tuple(_variant(kind, rates) for rates in (False, True) for kind in ("", "strong", "weak"))
