"""Who the simulated participants are: a model, its parameters and how people differ."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from categorylab.experiment_server.errors import UserError

if TYPE_CHECKING:
    from categorylab.analysis.models import Model

# One value for everyone, or the range from which each person's is drawn uniformly.
Setting = float | tuple[float, float]
TIE = 1e-9
WIDEST_LEANING = 10


def leaned(p_a: Any, leaning: Any) -> Any:
    """P(A) with `leaning` added to its log odds. Takes numbers or arrays."""
    return p_a / (p_a + (1 - p_a) * math.e**-leaning)


@dataclass(frozen=True)
class Population:
    """A setting named `CONDITION:NAME` holds in that condition only."""

    model: "str | Model | None" = None
    settings: Mapping[str, Setting] = field(default_factory=dict)
    # "max" picks the likelier class and "sample" picks by its probability. The default is
    # "max" where feedback follows, as participants are told to, and "sample" elsewhere.
    choice_rule: str | None = None
    slip: float = 0.01  # the chance that a choice by "max" is a guess instead
    rating_noise: float = 0.1
    careless: float = 0  # the share who guess throughout
    dropout: float = 0  # the share who leave early
    # The standard deviation between people of a lasting preference for A, in log odds.
    # None is 0, except in a power analysis of a line study.
    leaning: float | None = None

    def __post_init__(self) -> None:
        for name in ("slip", "rating_noise", "careless", "dropout"):
            if not 0 <= (value := getattr(self, name)) <= 1:
                raise UserError(f"{name} must be from 0 to 1, not {value:g}.")
        if not 0 <= (self.leaning or 0) <= WIDEST_LEANING:
            raise UserError(f"leaning must be from 0 to {WIDEST_LEANING}, not {self.leaning:g}.")

    def model_for(self, task: str) -> "str | Model":
        return self.model or ("disc-lm" if task == "plankton" else "gcm")

    def draw(self, chance: random.Random) -> dict[str, float]:
        """One person's value of every setting."""
        return {
            name: chance.uniform(*value) if isinstance(value, tuple) else float(value)
            for name, value in sorted(self.settings.items())
        }

    def rule(self, feedback: bool) -> str:
        return self.choice_rule or ("max" if feedback else "sample")

    def chance_of_choosing_a(self, p_a: Any, feedback: bool) -> Any:
        """The choice rule. Takes a number or an array."""
        if self.rule(feedback) == "sample":
            return p_a
        side = 1.0 * (p_a > 0.5 + TIE) - (p_a < 0.5 - TIE)
        return 0.5 + side * (1 - self.slip) / 2

    def require_conditions(self, known: list[str]) -> None:
        for name in self.settings:
            if (condition := name.rpartition(":")[0]) and condition not in known:
                raise UserError(f"`{name}` names no condition. They are: {', '.join(known)}.")
