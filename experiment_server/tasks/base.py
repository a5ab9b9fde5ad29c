"""What a task is: pure functions of the study, the condition, a seed and a small state."""

import random
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

from categorylab.experiment_server.study.settings import Condition, Study

Item = TypeVar("Item")
# JSON, stored after every step; keep its size independent of the number of trials.
State = dict[str, Any]
Answer = Mapping[str, str]


class Column(NamedTuple):
    """One of a task's own columns in the export."""

    type: type
    meaning: str


class Window(NamedTuple):
    """The window that a task is laid out for, in CSS pixels, and how far it may shrink."""

    width: int
    height: int
    smallest_scale: float = 1


@dataclass(slots=True)
class Trial:
    """One row of the trial table, in canonical coding; `details` fills the task's columns."""

    phase: str
    stimulus: Sequence[float]
    category: str | None = None
    choice: str | None = None
    rating: float | None = None
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class Screen:
    """What to show, and the values that each field of the answer may take.

    `cue` is the screen as a simulated participant sees it, and never reaches a real one:
    `examples` as (stimulus, category) pairs; a `stimulus` with either `choices` (canonical
    label to value) or `ratings` (value to probability) for the field `response`, and
    `feedback` if any will follow; or a ready `answer`.
    """

    name: str
    template: str
    context: Mapping[str, Any] = field(default_factory=dict)
    fields: Mapping[str, Collection[str]] = field(default_factory=dict)
    cue: Mapping[str, Any] = field(default_factory=dict)
    # A participant sees this very screen often, so its HTML is kept. Needs hashable context.
    recurs: bool = False


@dataclass(slots=True)
class Outcome:
    """What an answer leads to. `ended_by` names the reason when the task is over."""

    state: State
    trials: Sequence[Trial] = ()
    ended_by: str | None = None

    @property
    def answered(self) -> Trial | None:
        """The trial that the answer was a response to, if any."""
        return next((trial for trial in self.trials if trial.phase != "study"), None)


class Verdict(NamedTuple):
    """What one exclusion rule measured, and whether that excludes the participant."""

    rule: str
    excludes: bool
    value: float | None = None
    threshold: float | None = None


class Task(ABC):
    """One participant's run through a task. It reads no clock and no database."""

    study_type: ClassVar[type[Study]] = Study
    # Holds the task's templates and `texts.toml`, with at least `instructions` and `debrief`.
    folder: ClassVar[Path]
    columns: ClassVar[Mapping[str, Column]] = {}
    # For the codebook: what each of `judge`'s rules measures, and when it excludes.
    rules: ClassVar[Mapping[str, str]] = {}
    # The keys of `placeholders()`, known before any participant is, for checking study files.
    placeholder_names: ClassVar[Collection[str]] = ()

    def __init__(self, study: Study, condition: Condition, seed: int) -> None:
        self.study = study
        self.condition = condition
        self.seed = seed

    def random(self, purpose: object) -> random.Random:
        """The same draws for the same seed and purpose, whatever was drawn before."""
        return random.Random(f"{self.seed}:{purpose}")

    def shuffled(self, items: Iterable[Item], purpose: object) -> list[Item]:
        # Of `random`, only `random()` is promised to stay the same in every Python version.
        draw = self.random(purpose).random
        return sorted(items, key=lambda _: draw())

    @classmethod
    def window(cls, study: Study) -> Window:
        return Window(300, 300)

    def placeholders(self) -> Mapping[str, Any]:
        """Values for the `{placeholders}` that any of the task's texts may use."""
        return {}

    def instructions(self) -> Sequence[str]:
        """The keys of the texts on the instructions page."""
        return ["instructions"]

    def summary(self, ended_by: str | None) -> Mapping[str, Any]:
        """Values of the task's columns that depend on how the session ended."""
        return {}

    def feedback(self, trial: Trial) -> Screen | None:
        """What to show between a stored trial and the next screen."""
        return None

    def judge(self, trials: Sequence[Trial], ended_by: str) -> list[Verdict]:
        """Apply the task's exclusion rules to a finished session."""
        return []

    @abstractmethod
    def start(self, now: float) -> State: ...

    @abstractmethod
    def screen(self, state: State) -> Screen: ...

    @abstractmethod
    def advance(self, state: State, answer: Answer, now: float) -> Outcome:
        """`answer` is already checked against the screen's fields. Leave `state` unchanged."""
