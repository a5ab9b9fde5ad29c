"""Parameter values that people might have, for recovery studies."""

import math
from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import ArrayLike

from categorylab.analysis.models.base import Model
from categorylab.analysis.models.parameters import Extent, Parameter, in_units
from categorylab.analysis.models.registry import get_model

# The range that is searched spans far more than people do.
FACTOR = 4
MOST_AT_ZERO = 0.2  # for what is usually absent, such as lapses
CENTRAL = 0.15  # of the stimuli's span, to either side of their middle


def draw_parameters(
    model: str | Model,
    x: ArrayLike,
    n_categories: int,
    chance: np.random.Generator,
    given: Mapping[str, float] | None = None,
    free: Collection[str] = (),
) -> dict[str, float]:
    """One person's values for stimuli like `x` (trials, features).

    The `given` ones are kept. What is fitted by default or named in `free` is drawn, in the units
    of the stimuli. Rating noise is left to the caller.
    """
    model, x, given = get_model(model), np.asarray(x, float), given or {}
    parameters = model.parameters_for(x.shape[1], n_categories)
    drawn = {
        name: np.asarray(_draw(p, chance, name in free))
        for name, p in parameters.items()
        if (p.free or p.grid or name in free or p.weight in free)
        and name not in (*given, *model.pinned, model.rating_noise)
    }
    values = in_units(
        parameters, model.values(given, x.shape[1], n_categories), drawn, Extent.of(x)
    )
    return {**given, **{name: float(values[name]) for name in drawn}}


def _draw(parameter: Parameter, chance: np.random.Generator, freed: bool) -> float:
    if parameter.weight:  # once scaled to their total, these are uniform
        return chance.exponential() if parameter.power == 1 else chance.normal()
    if on_grid(parameter, freed):
        return float(chance.choice(parameter.grid))
    low, high, logarithmic = plausible_range(parameter)
    if logarithmic:
        return math.exp(chance.uniform(math.log(low), math.log(high)))
    return chance.uniform(low, high)


def on_grid(parameter: Parameter, freed: bool) -> bool:
    return bool(parameter.grid) and (not freed or parameter.scale == "category")


def plausible_range(parameter: Parameter) -> tuple[float, float, bool]:
    """The range for features from 0 to 1, and whether it is drawn from on a log scale."""
    (low, high), default = parameter.bounds, parameter.default
    if parameter.scale == "asinh":
        return -CENTRAL, CENTRAL, False
    if parameter.scale == "log" and default == 0:
        return low, min(high, MOST_AT_ZERO), False
    if parameter.scale == "log" and (low > 0 or high > 1):
        return max(low, default / FACTOR), min(high, default * FACTOR), True
    return low, high, False
