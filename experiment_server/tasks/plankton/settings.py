"""What a study file says about a plankton task."""

import math
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from categorylab.analysis.criterion import JARECKI
from categorylab.experiment_server import limits
from categorylab.experiment_server.study.settings import Exclusions, Section, Study, spelled
from categorylab.experiment_server.tasks.responses import Keys, Labels


class Specimen(Section):
    """One stimulus, how often it occurs, and how often it is then an A."""

    stimulus: Annotated[str, spelled(r"[01]{1,3}", 'write up to three 0s and 1s, such as "010"')]
    """Up to three features, such as `"010"`."""
    p: float = Field(gt=0, le=1)
    """How often it occurs. These sum to 1."""
    p_a: float = Field(ge=0, le=1)
    """The chance that it is an A; never 0.5."""

    @field_validator("p_a")
    @classmethod
    def _one_class_is_likelier(cls, p_a: float) -> float:
        if p_a == 0.5:
            raise ValueError("at 0.5 neither species is the more likely one; move it off 0.5")
        return p_a

    @property
    def most_likely(self) -> str:
        return "A" if self.p_a > 0.5 else "B"


class CriterionSettings(Section):
    window: int = Field(default=JARECKI.window, ge=1, le=1000)
    """The last so many trials are judged."""
    max_errors: int = Field(default=JARECKI.max_errors, ge=0)
    """How often in them the less likely class may be chosen."""
    last_appearances: int = Field(default=JARECKI.last_appearances, ge=0)
    """So many last appearances of every stimulus must be right."""


class PlanktonDesign(Section):
    labels: Labels = ["A", "B"]
    """The left and right species."""
    keys: Keys = ["f", "j"]
    """Their keys."""
    environment: list[Specimen] = Field(min_length=1)
    """The stimuli that occur."""
    criterion: CriterionSettings = CriterionSettings()
    """When learning ends. If you change it or the environment, rewrite the `faq` text."""
    time_limit_minutes: float = Field(default=120, gt=0)
    """It also ends so long after the first trial, breaks included."""
    max_trials: int = Field(default=3000, ge=1, le=limits.TRIALS_A_SESSION)
    """It also ends after so many trials."""
    faq_after: int = Field(default=15, ge=0)
    """The trial before the FAQ; 0 for none."""
    progress_from: int = Field(default=200, ge=1)
    """The trial before the first progress screen."""
    progress_every: int = Field(default=100, ge=1)
    """The trials between progress screens."""

    @field_validator("environment")
    @classmethod
    def _is_a_distribution(cls, environment: list[Specimen]) -> list[Specimen]:
        stimuli = [specimen.stimulus for specimen in environment]
        if len(set(stimuli)) < len(stimuli):
            raise ValueError("list each stimulus once")
        if len(set(map(len, stimuli))) > 1:
            raise ValueError("give every stimulus the same number of features")
        total = math.fsum(specimen.p for specimen in environment)
        if abs(total - 1) > 1e-6:
            raise ValueError(f"make the values of `p` sum to 1; they sum to {total:g}")
        return environment

    @model_validator(mode="after")
    def _criterion_is_reachable(self) -> Self:
        needed = max(self.criterion.window, self.criterion.last_appearances * len(self.environment))
        if self.max_trials < needed:
            raise ValueError(f"the criterion takes at least {needed} trials; raise `max_trials`")
        return self


class PlanktonExclusions(Exclusions):
    criterion_missed: bool = True
    """Whether running into a limit excludes."""


class PlanktonStudy(Study):
    design: PlanktonDesign
    exclusions: PlanktonExclusions = PlanktonExclusions()
