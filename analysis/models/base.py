"""A model is a learner and its parameters. How strengths become responses is the same for all."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from categorylab.analysis.errors import AnalysisError
from categorylab.analysis.models.batch import Batch
from categorylab.analysis.models.parameters import (
    GAMMA,
    LAPSE,
    LETTERS,
    NOISE,
    Parameter,
    Values,
    of_candidates,
    weight_left,
    weight_sets,
)
from categorylab.analysis.models.stepwise import run_stepwise

MAX_FEATURES = 20
MAX_CATEGORIES = len(LETTERS)
TINY = 1e-300
LOWEST_EXPONENT = -650.0  # exp is slow where it underflows


@dataclass(frozen=True)
class Vectorised:
    """A learner written for a whole batch at once, for speed.

    `run` gives strengths that broadcast to (responses, candidates, people, probes). Each value has
    the shape (candidates, people, 1), or length 1 along an axis on which it does not vary.
    """

    run: Callable[[Batch, Values], np.ndarray]
    # Roughly the numbers computed for one probe, given how many distinct stimuli and examples.
    cost: Callable[[Any, Any], Any] = lambda stimuli, examples: 1
    unshared: int = 1  # how many times that, where people do not share their values


@dataclass(frozen=True)
class Model:
    """`learner(n_features, n_categories, **values)` makes one person, who has two methods.

    `predict(x)` gives each category's strength, in proportion to its probability, and
    `learn(x, category)` takes a label: 0 for A, 1 for B, and so on.
    """

    name: str
    learner: type | Vectorised
    parameters: Sequence[Parameter] | Callable[[int, int], Sequence[Parameter]] = ()
    """A list, or a function of `(n_features, n_categories)` that gives one."""
    categories: tuple[int, int] = (2, MAX_CATEGORIES)
    """The fewest and the most that it takes. With one, the strengths are of A and not-A."""
    requires: Callable[[np.ndarray], str] = lambda x: ""
    """Given stimuli (trials, features): why the model does not apply, or an empty string."""
    scaling: str | None = "gamma"
    """The parameter that makes responding more decisive; `gamma` is a power on the strengths. None
    if nothing could."""
    smooth: bool | Literal["without lapses"] | None = None
    """Whether the likelihood is free of kinks, jumps and narrow peaks. False gives everyone the
    thorough search. If None, a first look decides, and can miss them. Where lapses explain the
    errors, some models sharpen into a step between two stimuli."""
    learns: bool = True
    description: str = ""
    loss: Literal["likelihood", "mse"] = "likelihood"
    # If set, and no loss is asked for, the search leaves out this many first trials and the grid
    # point is chosen by MSE.
    warm_up: int = 0
    # Inner quantities worth following trial by trial, each shaped (candidates, people, probes).
    traces: Mapping[str, Callable[[Batch, Values], np.ndarray]] = field(default_factory=dict)
    pinned: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        methods = all(hasattr(self.learner, name) for name in ("predict", "learn"))
        if not methods and not isinstance(self.learner, Vectorised):
            raise AnalysisError(
                f"The learner of {self.name} must be a class with the methods predict(x) and "
                "learn(x, category). See 'Your own model' in docs/models.md."
            )

    def variant(self, name: str, /, **pinned: float) -> "Model":
        """The same model under another name, with some parameters fixed for good."""
        return replace(self, name=name, pinned={**self.pinned, **pinned})

    def parameters_for(self, n_features: int, n_categories: int = 2) -> dict[str, Parameter]:
        listed = self.parameters
        own = {
            p.name: p for p in (listed(n_features, n_categories) if callable(listed) else listed)
        }
        if LAPSE.name in own:
            raise AnalysisError(f"Every model has a lapse already. Leave it out of {self.name}.")
        if self.scaling == GAMMA.name:
            own.setdefault(GAMMA.name, GAMMA)
        elif self.scaling and self.scaling not in own:
            raise AnalysisError(f"{self.name} has no parameter {self.scaling!r} for its scaling.")
        noise = replace(NOISE, name="rating_noise") if NOISE.name in own else NOISE
        return own | {LAPSE.name: LAPSE, noise.name: noise}

    @cached_property
    def roles(self) -> dict[str, str]:
        """The parameters that act after the learner, and how."""
        every = self.parameters_for(2, self.categories[1])
        return {name: parameter.role for name, parameter in every.items() if parameter.role}

    @property
    def rating_noise(self) -> str:
        """What the ratings' noise is called: `noise`, unless the learner has one of its own."""
        return next(name for name, role in self.roles.items() if role == "noise")

    def why_not(self, x: np.ndarray, n_categories: int) -> str:
        """Why the model does not apply to these stimuli (trials, features), or ""."""
        fewest, most = self.categories
        if x.shape[1] > MAX_FEATURES:
            return f"the limit is {MAX_FEATURES} features, and there are {x.shape[1]}"
        if reason := self.requires(x):
            return reason
        if fewest <= n_categories <= most:
            return ""
        needed = f"exactly {most}" if fewest == most else f"{fewest} to {most}"
        found = "only one was taught" if n_categories == 1 else f"there are {n_categories}"
        return f"it needs {needed} categories, and {found}"

    def require(self, x: np.ndarray, n_categories: int) -> None:
        if reason := self.why_not(x, n_categories):
            raise AnalysisError(f"{self.name} does not apply: {reason}.")

    def values(
        self, given: Mapping[str, Any], n_features: int, n_categories: int = 2
    ) -> dict[str, np.ndarray]:
        """A checked value for every parameter: the pinned or given one, or else its default."""
        parameters = self.parameters_for(n_features, n_categories)
        chosen: dict[str, np.ndarray] = {}
        for name, value in (*given.items(), *self.pinned.items()):
            if name not in parameters:
                raise AnalysisError(
                    f"{self.name} has no parameter {name!r}. It has: {', '.join(parameters)}."
                )
            if name in chosen and np.any(chosen[name] != value):
                raise AnalysisError(f"{self.name} always has {name} = {value:g}.")
            chosen[name] = parameters[name].check(value)
        for members in weight_sets(parameters):
            rest, power = [p.name for p in members if p.name not in chosen], members[0].power
            taken = (chosen[p.name] for p in members if p.name in chosen)
            left = weight_left(taken, power, bool(rest))
            chosen |= {name: (left / len(rest)) ** (1 / power) for name in rest}
        return {n: chosen.get(n, np.asarray(p.default, float)) for n, p in parameters.items()}

    def probabilities(self, batch: Batch, values: Values) -> np.ndarray:
        """Shaped (responses, candidates, people, probes), after scaling, bias and lapses.

        A value is one number or a (candidates, people) array, of length 1 where it does not vary.
        Neighbouring candidates that differ only in how they respond share one run of the learner.
        """
        values = for_batch(values)
        candidates = max(len(value) for value in values.values())
        own = {name: value for name, value in values.items() if name not in self.roles}
        is_new = np.arange(candidates) == 0
        for value in own.values():
            if len(value) > 1:
                is_new[1:] |= (value[1:] != value[:-1]).any(axis=(1, 2))
        own = of_candidates(own, is_new)
        if isinstance(self.learner, Vectorised):
            strengths = self.learner.run(batch, own)
        else:
            strengths = run_stepwise(self.learner, self.name, batch, own)
        source = is_new.cumsum() - 1 if 1 < strengths.shape[1] < candidates else slice(None)
        p = self.respond(strengths, values, batch.n_categories, source)
        return np.broadcast_to(p, (batch.n_responses, candidates, *batch.seen.shape))

    def respond(
        self,
        strengths: np.ndarray,
        values: Values,
        n_categories: int,
        source: np.ndarray | slice = slice(None),
    ) -> np.ndarray:
        """P ∝ bias · strength^gamma, and then a lapse spread evenly over the responses.

        `source` says which of the strengths' candidates each of the values' candidates takes.
        """
        gamma = [values[name] for name, role in self.roles.items() if role == "scaling"]
        with np.errstate(invalid="ignore", divide="ignore"):
            if gamma and (gamma[0] != 1).any():
                logs = strengths / strengths.max(axis=0)
                logs += TINY
                logs = np.log(logs, out=logs)[:, source] * gamma[0]
                strengths = np.exp(np.maximum(logs, LOWEST_EXPONENT, out=logs), out=logs)
            else:
                strengths = strengths[:, source]
            if "bias" in self.roles and n_categories > 1:
                bias = [values["bias"], 1 - values["bias"]]
                if n_categories > 2:
                    bias = [values[f"bias_{letter}"] for letter in LETTERS[:n_categories].lower()]
                if any((share != 1 / n_categories).any() for share in bias):
                    strengths = (strengths + TINY) * np.stack(np.broadcast_arrays(*bias))
            lapse = values[LAPSE.name]
            p = strengths * ((1 - lapse) / strengths.sum(axis=0))
        if lapse.any():
            p += lapse / len(p)
        return p


def for_batch(values: Values) -> dict[str, np.ndarray]:
    """Values shaped to broadcast against (candidates, people, probes)."""
    return {n: v[..., None] if v.ndim else v.reshape(1, 1, 1) for n, v in values.items()}


def binary_features(x: np.ndarray) -> str:
    return "it needs binary features, coded 0 and 1" if ((x != 0) & (x != 1)).any() else ""
