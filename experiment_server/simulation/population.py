"""Who the simulated participants are: a model, its parameters and how people differ."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field

from experiment_server.errors import UserError

# One value for everyone, or the range from which each person's is drawn uniformly.
Setting = float | tuple[float, float]


@dataclass(frozen=True)
class Population:
    """A setting named `CONDITION:NAME` holds in that condition only."""

    model: str | None = None
    settings: Mapping[str, Setting] = field(default_factory=dict)
    # "max" picks the likelier class and "sample" picks by its probability. The default is
    # "max" where feedback follows, as participants are told to, and "sample" elsewhere.
    choice_rule: str | None = None
    slip: float = 0.01  # the chance that a choice by "max" is a guess instead
    rating_noise: float = 0.1
    careless: float = 0  # the share who guess throughout
    dropout: float = 0  # the share who leave early

    def model_for(self, task: str) -> str:
        return self.model or ("disc-lm" if task == "plankton" else "gcm")

    def draw(self, chance: random.Random) -> dict[str, float]:
        """One person's value of every setting."""
        return {
            name: chance.uniform(*value) if isinstance(value, tuple) else float(value)
            for name, value in sorted(self.settings.items())
        }

    def require_conditions(self, known: list[str]) -> None:
        for name in self.settings:
            if (condition := name.rpartition(":")[0]) and condition not in known:
                raise UserError(f"`{name}` names no condition. They are: {', '.join(known)}.")
