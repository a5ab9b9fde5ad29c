"""Who the simulated participants are: a model, its parameters and how people differ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from categorylab.experiment_server.errors import UserError

if TYPE_CHECKING:
    from categorylab.analysis.models import Model
    from categorylab.experiment_server.study.settings import Condition

# One value for everyone, or the range from which each person's is drawn uniformly.
Setting = float | tuple[float, float]
WIDEST_LEANING = 10


@dataclass(frozen=True)
class Population:
    """Who the simulated people are.

    A setting `CONDITION:NAME` holds in that condition only, and `FACTOR:LEVEL:NAME` in every
    condition with that level. The narrowest one counts.
    """

    model: "str | Model | None" = None
    """By default `disc-lm` on plankton, and otherwise `gcm`."""
    settings: Mapping[str, Setting] = field(default_factory=dict)
    """Each parameter's value, or the `(low, high)` from which each person's is drawn."""
    choice_rule: str | None = None
    """`"max"` picks the likeliest category, and `"sample"` picks by probability. By default it is
    `"max"` where feedback follows, as plankton's participants are told to, but `"sample"`
    throughout the categories task."""
    slip: float = 0.01
    """The chance that a choice by `"max"` is a guess instead."""
    rating_noise: float = 0.1
    """The scatter of ratings, before rounding to the buttons."""
    careless: float = 0
    """The share who guess throughout."""
    dropout: float = 0
    """The share who leave early."""
    leaning: float | None = None
    """The standard deviation between people of a lasting preference for A, in log odds. None is 0,
    except in a power analysis of a line study."""

    def __post_init__(self) -> None:
        for name in ("slip", "rating_noise", "careless", "dropout"):
            if not 0 <= (value := getattr(self, name)) <= 1:
                raise UserError(f"{name} must be from 0 to 1, not {value:g}.")
        if self.choice_rule not in (None, "max", "sample"):
            raise UserError(f"choice_rule must be max or sample, not {self.choice_rule!r}.")
        if not 0 <= (self.leaning or 0) <= WIDEST_LEANING:
            raise UserError(f"leaning must be from 0 to {WIDEST_LEANING}, not {self.leaning:g}.")

    def model_for(self, task: str) -> "str | Model":
        return self.model or ("disc-lm" if task == "plankton" else "gcm")

    def rule(self, task: str, feedback: bool) -> str:
        return self.choice_rule or ("max" if feedback and task != "categories" else "sample")

    def by_condition(self, conditions: Sequence["Condition"]) -> "Population":
        """With each setting for a factor's level written out for its conditions."""
        scopes: dict[str, list[str]] = {one.name: [] for one in conditions}
        for one in conditions:
            for factor, level in one.levels().items():
                scopes.setdefault(f"{factor}:{level}", []).append(one.name)
        own, of_levels = dict[str, Setting](), dict[str, Setting]()
        for name, value in self.settings.items():
            scope = name.rpartition(":")[0]
            if scope and scope not in scopes:
                raise UserError(
                    f"`{name}` names no condition or level. They are: {', '.join(scopes)}."
                )
            if not scopes.get(scope):
                own[name] = value
            for key in (f"{one}:{plain(name)}" for one in scopes.get(scope, ())):
                if key not in self.settings and of_levels.setdefault(key, value) != value:
                    raise UserError(f"Two factors set `{key}` differently. Set it by that name.")
        return replace(self, settings=own | of_levels)


def plain(name: str) -> str:
    """The parameter that a setting is for."""
    return name.rpartition(":")[2]
