"""A model's parameters, and those of responding, which all models share."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from categorylab.analysis.errors import AnalysisError

Values = Mapping[str, np.ndarray]
POSITIVE = (0.0, math.inf)
LETTERS = "ABCDEFGHIJKL"


class Extent(NamedTuple):
    """Where each feature's values lie."""

    middle: np.ndarray
    span: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray) -> "Extent":
        """Stimuli that spread over a fair part of 0 to 1 are taken to be on that scale."""
        low, high = x.min(axis=0), x.max(axis=0)
        usual = (low > -0.1) & (high < 1.1) & (high - low >= 0.2)
        span = np.where(usual | (low == high), 1, high - low)
        return cls(np.where(usual, 0.5, (low + high) / 2), span)

    @property
    def uneven(self) -> bool:
        """Whether the scales differ too much for weights to be read side by side."""
        return bool(self.span.max() > 5 * self.span.min())


@dataclass(frozen=True)
class Parameter:
    """`default` is the value wherever it is neither fitted nor given, as in simulations."""

    name: str
    default: float
    bounds: tuple[float, float]
    """The range that is searched."""
    free: bool = False
    """Whether it is fitted by default."""
    grid: tuple[float, ...] = ()
    """Values that are tried in place of a search, unless the parameter is freed."""
    scale: Literal["linear", "log", "logit", "asinh", "category"] = "linear"
    """The search's scale: `"linear"`, `"log"`, `"logit"`, `"asinh"` or `"category"`."""
    limits: tuple[float, float] | None = None
    """What may be given, where wider than `bounds`."""
    needs: Literal["one category", "two categories", "several categories", "ratings"] | None = None
    weight: bool | str = False
    """Weights sum to 1, or their squares do if they may be negative. A name keeps sets apart."""
    # The origin and unit that `bounds` are measured in, given the other values and the features.
    frame: Callable[[Values, Extent], tuple[Any, Any]] | None = None
    counted: bool = True
    """Whether it counts in AIC and BIC, when it is fitted."""
    # Set where the parameter acts after the learner, which then need not be run again for it.
    role: Literal["scaling", "bias", "lapse", "noise"] | None = None

    def __post_init__(self) -> None:
        low, high = self.bounds
        if not -math.inf < low <= high < math.inf or (self.scale == "log" and low < 0):
            raise AnalysisError(
                f"The bounds of {self.name} must be two finite numbers, the lower first, and not "
                f"below 0 on a log scale. They are {self.bounds}."
            )

    @property
    def power(self) -> int:
        """What a weight is raised to, before its set is summed."""
        return 2 if self.bounds[0] < 0 else 1

    def origin_and_unit(self, values: Values, extent: Extent) -> tuple[Any, Any]:
        return self.frame(values, extent) if self.frame else (0, 1)

    def check(self, value: Any) -> np.ndarray:
        low, high = self.limits or self.bounds
        try:
            numbers = np.asarray(value, dtype=float)
        except (TypeError, ValueError):
            raise AnalysisError(f"{self.name} must be a number, not {value!r}.") from None
        valid = np.isfinite(numbers) & (numbers >= low) & (numbers <= high)
        kind = "a number"
        if self.scale == "category":
            valid &= np.isin(numbers, self.grid)
            kind = "a whole number"
            if not valid.all() and len(self.grid) <= high - low:
                listed = ", ".join(f"{option:g}" for option in self.grid)
                raise AnalysisError(f"{self.name} is one of {listed}, not {numbers[~valid][0]:g}.")
        if not valid.all():
            span = f" of {low:g} or more" if high == math.inf else f" from {low:g} to {high:g}"
            span *= low > -math.inf
            raise AnalysisError(f"{self.name} must be {kind}{span}, not {numbers[~valid][0]:g}.")
        return numbers


GAMMA = Parameter("gamma", 1, (0.1, 20), scale="log", limits=POSITIVE, role="scaling")
# At 1 no other parameter would matter, which strands a search.
LAPSE = Parameter("lapse", 0, (0, 0.99), scale="log", limits=(0, 1), role="lapse")
NOISE = Parameter("noise", 0.05, (0.01, 1), free=True, scale="log", needs="ratings", role="noise")


def biases(n_categories: int) -> list[Parameter]:
    """`bias` toward A between two categories, and `bias_a`, `bias_b`, … among more."""
    two = Parameter("bias", 0.5, (0, 1), scale="logit", needs="two categories", role="bias")
    return [two] + [
        Parameter(f"bias_{letter}", 1 / n_categories, (0, 1), weight="bias", role="bias")
        for letter in LETTERS[: n_categories if n_categories > 2 else 0].lower()
    ]


def needs_met(n_categories: np.ndarray, rated: bool) -> list[str | None]:
    """Which parameters' `needs` are met, among people with these numbers of categories."""
    met = {
        None: True,
        "one category": 1 in n_categories,
        "two categories": 2 in n_categories,
        "several categories": n_categories.max() > 1,
        "ratings": rated,
    }
    return [need for need, is_met in met.items() if is_met]


def weight_sets(parameters: Mapping[str, Parameter]) -> list[list[Parameter]]:
    sets: dict[bool | str, list[Parameter]] = {}
    for parameter in parameters.values():
        if parameter.weight:
            sets.setdefault(parameter.weight, []).append(parameter)
    return list(sets.values())


def weight_left(weights: Iterable[np.ndarray], power: int, more_to_come: bool) -> np.ndarray:
    """What these weights leave for the others."""
    left = np.asarray(1.0 - sum(weight**power for weight in weights))
    slack = 1e-6 if power == 1 else 1e-3  # nobody types √½ in full
    if np.any(left < -slack) or (not more_to_come and np.any(left > slack)):
        total = 1 - left.flat[np.abs(left).argmax()]
        what = "weights" if power == 1 else "squares of the weights"
        raise AnalysisError(f"The {what} must sum to 1, but those given sum to {total:g}.")
    return np.maximum(left, 0)


def in_units(
    parameters: Mapping[str, Parameter], known: Values, relative: Values, extent: Extent
) -> dict[str, np.ndarray]:
    """The `known` values with the `relative` ones, which are measured as their bounds are.

    Relative weights share what the known ones leave.
    """
    values = {**known, **relative}

    def measured(parameter: Parameter) -> np.ndarray:
        if not parameter.frame:
            return relative[parameter.name]
        origin, unit = parameter.frame(values, extent)
        return origin + unit * relative[parameter.name]

    for members in weight_sets(parameters):
        if shares := {p.name: measured(p) for p in members if p.name in relative}:
            power = members[0].power
            left = weight_left(
                (known[p.name] for p in members if p.name not in shares), power, True
            )
            none = sum(share**power for share in shares.values()) == 0
            total = sum((share + none) ** power for share in shares.values())
            values |= {n: (s + none) * (left / total) ** (1 / power) for n, s in shares.items()}
    return values | {n: measured(parameters[n]) for n in relative if not parameters[n].weight}


def of_candidates(values: Values, which: slice | np.ndarray) -> dict[str, np.ndarray]:
    """Some of the values (candidates, people, …). An axis of length 1 stands for them all."""
    return {n: v[which] if v.ndim and len(v) > 1 else v for n, v in values.items()}


def of_people(values: Values, who: slice | np.ndarray) -> dict[str, np.ndarray]:
    return {n: v[:, who] if v.ndim and v.shape[1] > 1 else v for n, v in values.items()}


def logistic(log_odds: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-log_odds))
