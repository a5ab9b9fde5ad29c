"""A model is a vectorised function and its parameters."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.models.batch import Batch

Values = Mapping[str, np.ndarray]
POSITIVE = (0.0, math.inf)


@dataclass(frozen=True)
class Parameter:
    """`default` is the value wherever it is neither fitted nor given, as in simulations."""

    name: str
    default: float
    bounds: tuple[float, float]  # the range that is searched
    free: bool = False
    grid: tuple[float, ...] = ()  # tried in place of a search, unless the parameter is freed
    scale: Literal["linear", "log", "logit", "category"] = "linear"
    limits: tuple[float, float] | None = None  # what may be given, where wider than `bounds`
    needs: Literal["one category", "two categories", "ratings"] | None = None
    weight: bool = False  # a model's weights sum to 1

    def check(self, value: Any) -> np.ndarray:
        low, high = self.limits or self.bounds
        try:
            numbers = np.asarray(value, dtype=float)
        except (TypeError, ValueError):
            raise AnalysisError(f"{self.name} must be a number, not {value!r}.") from None
        valid = np.isfinite(numbers) & (numbers >= low) & (numbers <= high)
        if self.scale == "category":
            valid &= numbers == numbers.round()
        if not valid.all():
            kind = "a whole number" if self.scale == "category" else "a number"
            span = f"of {low:g} or more" if high == math.inf else f"from {low:g} to {high:g}"
            raise AnalysisError(f"{self.name} must be {kind} {span}, not {numbers[~valid][0]:g}.")
        return numbers


# At 1 no other parameter would matter, which strands a search.
LAPSE = Parameter("lapse", 0, (0, 0.99), scale="log", limits=(0, 1))
NOISE = Parameter("noise", 0.05, (0.01, 1), free=True, scale="log", needs="ratings")


@dataclass(frozen=True)
class Model:
    """`predict(batch, values)` gives P(A), with the shape (candidates, people, probes).

    Each value has the shape (candidates, people, 1), or length 1 along an axis on which it does
    not vary, so it broadcasts against any (people, probes) array.
    """

    name: str
    predict: Callable[[Batch, Values], np.ndarray]
    parameters: Sequence[Parameter] | Callable[[int], Sequence[Parameter]]  # by number of features
    # Why the model does not apply to a person's (stimuli, one_category), or "".
    objection: Callable[[np.ndarray, bool], str] = lambda x, one_category: ""
    loss: Literal["likelihood", "mse"] = "likelihood"
    # If set, and no loss is asked for, the search leaves out this many first trials and the grid
    # point is chosen by MSE.
    warm_up: int = 0
    # Numbers held in memory for one probe and candidate, given (stimuli, examples).
    width: Callable[[Any, Any], Any] = lambda stimuli, examples: stimuli
    # Inner quantities worth following trial by trial, each computed as `predict` is.
    traces: Mapping[str, Callable[[Batch, Values], np.ndarray]] = field(default_factory=dict)
    pinned: Mapping[str, float] = field(default_factory=dict)

    def variant(self, name: str, /, **pinned: float) -> "Model":
        """The same model under another name, with some parameters fixed for good."""
        return replace(self, name=name, pinned={**self.pinned, **pinned})

    def parameters_for(self, n_features: int) -> dict[str, Parameter]:
        own = self.parameters(n_features) if callable(self.parameters) else self.parameters
        return {parameter.name: parameter for parameter in (*own, LAPSE, NOISE)}

    def values(self, given: Mapping[str, Any], n_features: int) -> dict[str, np.ndarray]:
        """A checked value for every parameter: the pinned or given one, or else its default."""
        parameters = self.parameters_for(n_features)
        chosen: dict[str, np.ndarray] = {}
        for name, value in (*given.items(), *self.pinned.items()):
            if name not in parameters:
                raise AnalysisError(
                    f"{self.name} has no parameter {name!r}. It has: {', '.join(parameters)}."
                )
            if name in chosen and np.any(chosen[name] != value):
                raise AnalysisError(f"{self.name} always has {name} = {value:g}.")
            chosen[name] = parameters[name].check(value)
        weights = [name for name, parameter in parameters.items() if parameter.weight]
        if weights:
            rest = [name for name in weights if name not in chosen]
            left = weight_left((chosen[name] for name in weights if name in chosen), bool(rest))
            chosen |= {name: left / len(rest) for name in rest}
        return {n: chosen.get(n, np.asarray(p.default, float)) for n, p in parameters.items()}

    def p_a(self, batch: Batch, values: Values) -> np.ndarray:
        """P(A) after lapses. A value is one number or a (candidates, people) array."""
        shaped = {
            name: value[..., None] if value.ndim else value.reshape(1, 1, 1)
            for name, value in values.items()
        }
        p = self.predict(batch, shaped)
        if shaped["lapse"].any():
            p = p + shaped["lapse"] * (0.5 - p)
        candidates = max(len(value) for value in shaped.values())
        return np.broadcast_to(p, (candidates, *batch.seen.shape))


def weight_left(weights: Iterable[np.ndarray], more_to_come: bool) -> np.ndarray:
    """What these weights leave for the others."""
    left = np.asarray(1.0 - sum(weights))
    if np.any(left < -1e-6) or (not more_to_come and np.any(left > 1e-6)):
        total = 1 - left.flat[np.abs(left).argmax()]
        raise AnalysisError(f"The weights must sum to 1, but those given sum to {total:g}.")
    return np.maximum(left, 0)


def logistic(log_odds: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-log_odds))


def logit(p: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(p) - np.log1p(-p)
