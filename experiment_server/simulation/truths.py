"""The true parameters of the people in a recovery study."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from categorylab.analysis.models import Model, Parameter
from categorylab.analysis.models.parameters import LAPSE, NOISE
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.sessions.messages import in_condition
from categorylab.experiment_server.simulation.assumptions import setting_in_words
from categorylab.experiment_server.simulation.population import Setting

# The range that is searched for a scale parameter spans far more than people do.
FACTOR = 4
MOST_LAPSES = 0.2


@dataclass(frozen=True)
class Generator:
    """One model as a source of people, and as it is then fitted."""

    model: Model
    n_features: int
    parameters: Mapping[str, Parameter]  # those that are not pinned
    settings: Mapping[str, Setting]
    free: Collection[str]

    def estimates(self, name: str) -> bool:
        parameter = self.parameters[name]
        return bool(parameter.free or parameter.grid or name in self.free)

    def as_fitted(self) -> Model:
        """A value that was set for everyone and is not estimated is known to the fitter."""
        known = {
            name: value
            for name, value in self.settings.items()
            if name in self.parameters and not self.estimates(name) and not isinstance(value, tuple)
        }
        return self.model.variant(self.model.name, **known)

    def draw(self, condition: str, seed: int, rating_noise: float) -> dict[str, float]:
        """One person's values. What is estimated varies, unless the settings say otherwise."""
        chance = np.random.default_rng(seed)
        values = {NOISE.name: self.model.pinned.get(NOISE.name, rating_noise)} | {
            name: chance.uniform(*value) if isinstance(value, tuple) else value
            for name, value in in_condition(self.settings, condition).items()
        }
        rest = [p for n, p in self.parameters.items() if n not in values and self.estimates(n)]
        if weights := [parameter.name for parameter in rest if parameter.weight]:
            given = {**values, **self.model.pinned}
            every = self.model.parameters_for(self.n_features)
            left = max(0, 1 - sum(value for name, value in given.items() if every[name].weight))
            values |= zip(weights, left * chance.dirichlet(np.ones(len(weights))), strict=True)
        return values | {p.name: self._one(p, chance) for p in rest if not p.weight}

    def _one(self, parameter: Parameter, chance: np.random.Generator) -> float:
        if self._on_grid(parameter):
            return float(chance.choice(parameter.grid))
        low, high, logarithmic = _plausible(parameter)
        if logarithmic:
            return math.exp(chance.uniform(math.log(low), math.log(high)))
        return chance.uniform(low, high)

    def _on_grid(self, parameter: Parameter) -> bool:
        searched = parameter.name in self.free and parameter.scale != "category"
        return bool(parameter.grid) and not searched

    def scale(self, name: str) -> str:
        """How to show a parameter: as a category, by its grid, or on a log or linear axis."""
        parameter = self.parameters[name]
        if parameter.scale == "category":
            return "category"
        if self._on_grid(parameter) and name not in map(_plain, self.settings):
            return "grid"
        return "log" if _plausible(parameter)[2] else "linear"

    def in_words(self, estimated: Collection[str]) -> str:
        parts = [setting_in_words(*setting) for setting in self.settings.items()]
        for name, parameter in self.parameters.items():
            if name not in estimated or name in self.settings or name == NOISE.name:
                continue
            if not self.estimates(name):  # it is fitted only to put the models on equal terms
                continue
            if parameter.weight:
                parts.append("the weights at random")
            elif self._on_grid(parameter):
                parts.append(f"{name} any value of its grid")
            else:
                low, high, logarithmic = _plausible(parameter)
                parts.append(f"{name} {'log-' * logarithmic}uniform from {low:g} to {high:g}")
        drawn = "; ".join(dict.fromkeys(parts)) or "no parameter varies"
        return f"{self.model.name}: {drawn}."


def generators(
    models: Sequence[Model], settings: Mapping[str, Setting], free: Sequence[str], n_features: int
) -> tuple[list[Generator], list[str]]:
    """Each model with the settings that it has parameters for, and what the fitter must free."""
    owned = [
        {n: p for n, p in model.parameters_for(n_features).items() if n not in model.pinned}
        for model in models
    ]
    known = dict.fromkeys(name for parameters in owned for name in parameters)
    for name in (*map(_plain, settings), *free):
        if name not in known:
            raise UserError(
                f"{name!r} is not a parameter that can be set in "
                f"{' or '.join(model.name for model in models)}. Choose from: {', '.join(known)}."
            )
    # No single value is right for what differs between people, so it has to be estimated.
    differing = {_plain(n) for n, value in settings.items() if isinstance(value, tuple) or ":" in n}
    unfitted = {n for own in owned for n, p in own.items() if not (p.free or p.grid)}
    freed = sorted({*free, *(differing & unfitted)})
    return [
        Generator(
            model, n_features, own, {n: v for n, v in settings.items() if _plain(n) in own}, freed
        )
        for model, own in zip(models, owned, strict=True)
    ], freed


def _plain(name: str) -> str:
    return name.rpartition(":")[2]


def _plausible(parameter: Parameter) -> tuple[float, float, bool]:
    """The range that a parameter is drawn from, and whether on a log scale."""
    low, high = parameter.bounds
    if parameter == LAPSE:
        return low, MOST_LAPSES, False
    if parameter.scale == "log" and high > 1 and parameter.default > 0:
        return max(low, parameter.default / FACTOR), min(high, parameter.default * FACTOR), True
    return low, high, False
