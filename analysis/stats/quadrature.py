"""Integrate the mixed model over its g's with the trapezoid rule in log g.

Given the effects and σ², each g is inverse-gamma with shape (columns + 1)/2, so the integrand is a
mixture of products of such densities. For these the rule converges exponentially, and the Fourier
transform bounds its error: 2 |Γ(shape + 2πi/step)| / Γ(shape). Nothing is sampled.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import loggamma

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.stats.mixed_model import Conditional, CrossProducts, conditional

TOLERANCE = 2e-5  # for each axis's step, and for each of its two tails
HIGHEST = 30.0  # the log g at which a first window ends at the latest
UNSHRUNK = 20.0  # a log g at which the prior no longer holds effects back
PROFILE_NODES = 40
FEW_PEOPLE = 15
SCOUT = np.arange(-12.0, 28.0, 1.5)
MAX_NODES = 20_000_000


@dataclass(frozen=True)
class Integral:
    log_value: float
    error: float  # proportional
    weights: np.ndarray  # the posterior probability of each node
    nodes: Conditional


def integrate(
    data: CrossProducts,
    terms: Sequence[str],
    fixed_scale: float,
    random_scale: float,
    tolerance: float = TOLERANCE,
) -> Integral:
    """The marginal likelihood of the model with `terms` and a random intercept per participant."""
    depth = round(-np.log(tolerance))  # a first window reaches this far below the peak
    scales = [random_scale] + [fixed_scale] * len(terms)
    shapes = [(data.people.sum() + 1) / 2] + [(len(data.columns[t]) + 1) / 2 for t in terms]

    def log_density(axes: Sequence[np.ndarray]) -> tuple[np.ndarray, Conditional]:
        nodes = conditional(data, terms, axes)
        priors = np.ix_(*map(_log_prior, axes, scales))
        return nodes.log_likelihood + sum(priors), nodes

    # Place each axis by the profile along it, with the axes before it held at their peaks.
    peaks = [np.array([UNSHRUNK])] * len(scales)
    axes, step_error = [], 0.0
    for i, shape in enumerate(shapes):
        low, high = np.log(scales[i] ** 2 / 2 / (2 * shape + 30)), HIGHEST
        while True:
            line = np.linspace(low, high, PROFILE_NODES)
            profile = log_density([*peaks[:i], line, *peaks[i + 1 :]])[0].ravel()
            first, last = np.flatnonzero(profile >= profile.max() - depth)[[0, -1]]
            low, high = line[max(first - 1, 0)], line[min(last + 1, PROFILE_NODES - 1)]
            if last - first >= 5:
                break
        peaks[i] = line[[profile.argmax()]]
        step, error = _step(min(shape, _sharpness(line, profile)), tolerance)
        axes.append(np.arange(low, high + step, step))
        step_error += error

    if data.people.sum() <= FEW_PEOPLE:
        # A huge effect among very few people may also be noise or individual differences, which
        # makes a second peak that no profile through the first one crosses.
        scouted = log_density([SCOUT] * len(axes))[0]
        found = np.nonzero(scouted >= max(scouted.max(), profile.max()) - depth - 3)
        axes = [_covering(axis, SCOUT[nodes]) for axis, nodes in zip(axes, found, strict=True)]

    while True:
        density, nodes = log_density(axes)
        peak = density.max()
        weights = np.exp(density - peak)
        total = weights.sum()
        weights /= total
        tails = [_tails(weights, i, axis) for i, axis in enumerate(axes)]
        if np.max(tails) <= tolerance:
            break
        axes = [
            _widened(axis, tail > tolerance / 4) for axis, tail in zip(axes, tails, strict=True)
        ]
        if not np.isfinite(peak) or np.prod([len(axis) for axis in axes]) > MAX_NODES:
            raise AnalysisError("These data say too little for the Bayes factors to be computed.")

    cell = np.prod([axis[1] - axis[0] for axis in axes])
    error = step_error + np.sum(tails) + data.rounding
    return Integral(float(peak + np.log(total * cell)), float(error), weights, nodes)


def _log_prior(log_g: np.ndarray, scale: float) -> np.ndarray:
    """The density of log g when g is inverse-gamma(1/2, scale²/2)."""
    return np.log(scale) - 0.5 * (np.log(2 * np.pi) + log_g + scale**2 * np.exp(-log_g))


def _sharpness(line: np.ndarray, profile: np.ndarray) -> float:
    """The shape of an inverse-gamma density that is sharper than the profile near its peak.

    Where participants hardly differ, their g is far less certain than its shape allows for, and
    the step that the shape asks for would make the cost grow with their number.
    """
    curvature = -np.diff(profile, 2) / (line[1] - line[0]) ** 2
    return 2 * curvature[profile[1:-1] >= profile.max() - 4].max(initial=5)


def _step(shape: float, tolerance: float) -> tuple[float, float]:
    """The longest step that integrates a density of this shape to the tolerance, and its error."""
    frequencies = np.sqrt(shape) * np.linspace(4, 20, 161)
    errors = 2 * np.exp(loggamma(shape + 1j * frequencies).real - loggamma(shape))
    first = np.argmax(errors <= tolerance)
    return 2 * np.pi / frequencies[first], errors[first]


def _tails(weights: np.ndarray, i: int, axis: np.ndarray) -> np.ndarray:
    """The probability beyond each end of an axis, continuing its last decline geometrically."""
    marginal = weights.sum(axis=tuple(j for j in range(weights.ndim) if j != i))
    ends = marginal[[0, -1]]
    # No tail of the posterior declines more slowly, in the end, than the prior's.
    slowest = np.exp(-0.5 * (axis[1] - axis[0]))
    decline = np.minimum(ends / marginal[[1, -2]].clip(min=1e-300), slowest)
    return ends * decline / (1 - decline)


def _widened(axis: np.ndarray, ends: np.ndarray) -> np.ndarray:
    before, after = ends * (len(axis) // 3 + 1)
    return axis[0] + (axis[1] - axis[0]) * np.arange(-before, len(axis) + after)


def _covering(axis: np.ndarray, points: np.ndarray) -> np.ndarray:
    step = axis[1] - axis[0]
    return np.arange(points.min(initial=axis[0]), points.max(initial=axis[-1]) + step, step)
