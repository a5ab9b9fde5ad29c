"""Decision bounds between two categories (Ashby & Gott, 1988). They learn nothing."""

import math
from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np

from categorylab.analysis.models.base import Model, Vectorised
from categorylab.analysis.models.batch import Batch
from categorylab.analysis.models.parameters import Extent, Parameter, Values

MOST_FOR_A_CONJUNCTION = 7  # features, each pair of which is tried

# A criterion lies along an axis, which is a coefficient for each feature.
Axis = Callable[[Values, int], list[np.ndarray]]


def _feature(values: Values, n: int) -> list[np.ndarray]:
    return [values["feature"] == d + 1 for d in range(n)]


def _normal(values: Values, n: int) -> list[np.ndarray]:
    return [values[f"n{d + 1}"] for d in range(n)]


def _first(values: Values, n: int) -> list[np.ndarray]:
    return [values["features"] // 10 == d + 1 for d in range(n)]


def _second(values: Values, n: int) -> list[np.ndarray]:
    return [values["features"] % 10 == d + 1 for d in range(n)]


def _along(axis: Axis, values: Values, x: np.ndarray) -> np.ndarray:
    return np.asarray(sum(c * x[..., d] for d, c in enumerate(axis(values, x.shape[-1]))))


def _past(axis: Axis, suffix: str, batch: Batch, values: Values) -> np.ndarray:
    """The chance that a stimulus is perceived on the given side of a criterion."""
    from scipy.special import ndtr

    distance = _along(axis, values, batch.probes) - values[f"criterion{suffix}"]
    return ndtr(distance * (values.get(f"side{suffix}", 1) / values["noise"]))


def _one_bound(axis: Axis, batch: Batch, values: Values) -> np.ndarray:
    p_a = _past(axis, "", batch, values)
    return np.array([p_a, 1 - p_a])


def _corner(batch: Batch, values: Values) -> np.ndarray:
    inside = _past(_first, "1", batch, values) * _past(_second, "2", batch, values)
    p_a = np.where(values["corner"] == 1, inside, 1 - inside)
    return np.array([p_a, 1 - p_a])


def _span(axis: Axis, values: Values, extent: Extent) -> np.ndarray:
    coefficients = axis(values, len(extent.span))
    return np.sqrt(sum((c * span) ** 2 for c, span in zip(coefficients, extent.span, strict=True)))


def _criterion(name: str, axis: Axis, default: float = 0.5) -> Parameter:
    def frame(values: Values, extent: Extent) -> tuple[np.ndarray, np.ndarray]:
        return _along(axis, values, extent.middle), _span(axis, values, extent)

    # Someone who all but guesses has a bound far from the stimuli, and much noise.
    anywhere = (-math.inf, math.inf)
    return Parameter(name, default, (-100, 100), True, scale="asinh", limits=anywhere, frame=frame)


def _noise(*axes: Axis) -> Parameter:
    def frame(values: Values, extent: Extent) -> tuple[float, np.ndarray]:
        return 0, np.exp(sum(np.log(_span(axis, values, extent)) for axis in axes) / len(axes))

    limits = (1e-12, math.inf)
    return Parameter("noise", 0.1, (1e-3, 1e3), True, scale="log", limits=limits, frame=frame)


def _choice(name: str, *options: int) -> Parameter:
    """By the field's convention, choosing a rule's form costs no parameter."""
    ends = (options[0], options[-1])
    return Parameter(name, options[0], ends, grid=options, scale="category", counted=False)


def _unidimensional(n_features: int, n_categories: int) -> list[Parameter]:
    return [
        _choice("feature", *range(1, n_features + 1)),
        _choice("side", -1, 1),
        _criterion("criterion", _feature),
        _noise(_feature),
    ]


def _linear(n_features: int, n_categories: int) -> list[Parameter]:
    def coefficient(d: int) -> Parameter:
        def frame(values: Values, extent: Extent) -> tuple[float, np.ndarray]:
            return 0, 1 / extent.span[d]

        return Parameter(f"n{d + 1}", n_features**-0.5, (-1, 1), True, weight=True, frame=frame)

    return [
        *map(coefficient, range(n_features)),
        _criterion("criterion", _normal, default=n_features**0.5 / 2),
        _noise(_normal),
    ]


def _conjunctive(n_features: int, n_categories: int) -> list[Parameter]:
    pairs = combinations(range(1, max(n_features, 2) + 1), 2)
    return [
        _choice("features", *(10 * first + second for first, second in pairs)),
        _choice("side1", -1, 1),
        _choice("side2", -1, 1),
        _choice("corner", 1, 2),
        _criterion("criterion1", _first),
        _criterion("criterion2", _second),
        _noise(_first, _second),
    ]


def _a_pair(x: np.ndarray) -> str:
    fits = 2 <= x.shape[1] <= MOST_FOR_A_CONJUNCTION
    return "" if fits else f"it needs 2 to {MOST_FOR_A_CONJUNCTION} features, not {x.shape[1]}"


_bound = partial(Model, categories=(2, 2), scaling="noise", smooth="without lapses", learns=False)
MODELS = (
    _bound(
        "bound-unidimensional",
        Vectorised(partial(_one_bound, _feature)),
        _unidimensional,
        description="A criterion on one feature",
    ),
    _bound(
        "bound-linear",
        Vectorised(partial(_one_bound, _normal)),
        _linear,
        description="A straight bound across the features",
    ),
    _bound(
        "bound-conjunctive",
        Vectorised(_corner),
        _conjunctive,
        requires=_a_pair,
        description="A criterion on each of two features, which marks off a corner",
    ),
)
