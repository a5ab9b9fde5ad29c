"""The models that generate the people of a recovery study, and their true parameters."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from categorylab.analysis.models import Model, Parameter, draw_parameters
from categorylab.analysis.models.plausible import on_grid, plausible_range
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.sessions.messages import in_condition
from categorylab.experiment_server.simulation.assumptions import setting_in_words
from categorylab.experiment_server.simulation.person import Traits
from categorylab.experiment_server.simulation.population import Population, Setting, plain


@dataclass(frozen=True)
class Generator:
    """One model as a source of people, and as it is then fitted."""

    model: Model
    x: np.ndarray  # the study's stimuli
    n_categories: int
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

    def person(self, population: Population, condition: str, seed: int) -> Population:
        """With every value set. What is estimated varies, unless the settings say otherwise."""
        own = replace(population, model=self.model, settings=self.settings)
        given = {name: v.item() for name, v in Traits.draw(own, seed, 1).settings.items()}
        noise = self.model.rating_noise
        given = {noise: self.model.pinned.get(noise, own.rating_noise)} | in_condition(
            given, condition
        )
        chance = np.random.default_rng([seed, 1])
        drawn = draw_parameters(self.model, self.x, self.n_categories, chance, given, self.free)
        return replace(own, settings=drawn)

    def scale(self, name: str) -> str:
        """How to show a parameter: as a category, by its grid, or on a log or linear axis."""
        parameter = self.parameters[name]
        if parameter.scale == "category":
            return "category"
        if on_grid(parameter, name in self.free) and name not in map(plain, self.settings):
            return "grid"
        return "log" if plausible_range(parameter)[2] else "linear"

    def in_words(self, estimated: Collection[str]) -> str:
        parts = [setting_in_words(*setting) for setting in self.settings.items()]
        for name, parameter in self.parameters.items():
            is_set = name in self.settings or name == self.model.rating_noise
            # Some are fitted only to put the models on equal terms.
            if name not in estimated or is_set or not self.estimates(name):
                continue
            if parameter.weight:
                parts.append("the weights at random")
            elif on_grid(parameter, name in self.free):
                parts.append(f"{name} any value of its grid")
            else:
                low, high, logarithmic = plausible_range(parameter)
                about = " about the stimuli's middle" * (parameter.scale == "asinh")
                parts.append(
                    f"{name} {'log-' * logarithmic}uniform from {low:g} to {high:g}{about}"
                )
        drawn = "; ".join(dict.fromkeys(parts)) or "no parameter varies"
        return f"{self.model.name}: {drawn}."


def generators(
    models: Sequence[Model],
    settings: Mapping[str, Setting],
    free: Sequence[str],
    x: np.ndarray,
    n_categories: int,
) -> list[Generator]:
    """Each model with the settings that it has parameters for, and what the fitter must free."""
    shape = x.shape[1], n_categories
    owned = [
        {name: p for name, p in model.parameters_for(*shape).items() if name not in model.pinned}
        for model in models
    ]
    known = dict.fromkeys(name for parameters in owned for name in parameters)
    for name in (*map(plain, settings), *free):
        if name not in known:
            raise UserError(
                f"{name!r} is not a parameter that can be set in "
                f"{' or '.join(model.name for model in models)}. Choose from: {', '.join(known)}."
            )
    # No single value is right for what differs between people, so it has to be estimated.
    differing = {plain(n) for n, value in settings.items() if isinstance(value, tuple) or ":" in n}
    unfitted = {n for own in owned for n, p in own.items() if not (p.free or p.grid)}
    freed = sorted({*free, *(differing & unfitted)})
    sources = []
    for model, own in zip(models, owned, strict=True):
        stated = {name: value for name, value in settings.items() if plain(name) in own}
        sources.append(Generator(model, x, n_categories, own, stated, freed))
    return sources
