"""What a task is: pure functions of the study, the condition, a seed and a small state."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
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
    # The platform sets these two, for `judge`.
    rt_ms: float | None = None
    away_ms: float = 0


class Stage(NamedTuple):
    """One part of a task, as a researcher is told of it."""

    name: str
    kind: str  # study, learn or test
    fewest: int  # trials, for someone who meets any criterion at once
    most: int
    blocks: int = 1
    stop: str = ""  # what ends it early, in words
    fixed_ms: float = 0  # what a trial takes besides the participant's own time
    presses: int = 1  # how many answers or key presses a trial waits for
    minutes: float | None = None  # its time limit
    settings: Sequence[str] = ()  # what else sets its trials apart, in words


class Exhibit(NamedTuple):
    """A stimulus for the sheet of items, drawn without counterbalancing."""

    name: str
    group: str
    chances: Mapping[str, float]  # of each category; empty if it has none
    x: Sequence[float]
    picture: str  # HTML; an image is <img data-image="HASH">


class Lesson(NamedTuple):
    """A trial to come, and the label that it will teach, if any."""

    stimulus: Sequence[float]
    label: str | None
    item: str = ""  # its name, where it may have no features


@dataclass(slots=True)
class Screen:
    """What to show, and the values that each field of the answer may take.

    `cue` is the screen as a simulated participant sees it, and never reaches a real one. Its keys:

    - `examples`: (stimulus, category) pairs that are on show; `items` has their names.
    - `stimulus`: the features to respond to; empty if the items have none. `item` is its name.
    - `choices` (canonical label to value) or `ratings` (value to probability of A), for the field
      `response`; `confidence` (value to 0..1), for the field of that name.
    - `old_new`: the choices mean old (A) and new (not-A); `old` says which is right.
    - `feedback`: "full" (or True), "right-or-wrong", or none. What it taught is the trial's
      `category`, which is None if it taught nothing.
    - `deadline_ms`: after it, the answer is `{}`. `fixed_ms`: what the screen and its feedback
      take besides the response.
    - `stage`: the one of `Task.stages` that the trial or the examples belong to.
    - `answer`: a ready, right answer, for checks, questions and catch trials. A catch trial also
      lists every value of `response` under `catch`.
    """

    name: str
    template: str
    context: Mapping[str, Any] = field(default_factory=dict)
    fields: Mapping[str, Collection[str]] = field(default_factory=dict)
    cue: Mapping[str, Any] = field(default_factory=dict)
    # A participant sees this very screen often, so its HTML is kept. Needs hashable context.
    recurs: bool = False
    may_time_out: bool = False  # it then takes an empty answer as well
    # Draws what replaces <!--picture--> in the HTML, so a screen recurs whatever its stimulus.
    picture: Callable[[], str] | None = None
    number: int | None = None  # likewise replaces a text's {number}


@dataclass(slots=True)
class Outcome:
    """What an answer leads to. `ended_by` names the reason when the task is over."""

    state: State
    trials: Sequence[Trial] = ()
    ended_by: str | None = None
    bonus_cents: int | None = None  # with `ended_by`, if the study pays for performance

    @property
    def answered(self) -> Trial | None:
        """The trial that the answer was a response to, if any."""
        for trial in self.trials:
            if trial.phase != "study":
                return trial
        return None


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
    # Columns that a `stage`'s last trial fills for all of its trials.
    stage_columns: ClassVar[Collection[str]] = ()
    # For the codebook: what each of `judge`'s rules measures, and when it excludes.
    rules: ClassVar[Mapping[str, str]] = {}
    # The keys of `placeholders()`, known before any participant is, for checking study files.
    placeholder_names: ClassVar[Collection[str]] = ()
    # Whether the task shows the condition's `story` itself. If not, it follows the instructions.
    tells_story: ClassVar[bool] = False

    def __init__(self, study: Study, condition: Condition, seed: int) -> None:
        self.whole_study = study
        self.study = study.under(condition)
        self.condition = condition
        self.seed = seed

    def random(self, purpose: object) -> random.Random:
        """The same draws for the same seed and purpose, whatever was drawn before."""
        return random.Random(f"{self.seed}:{purpose}")

    def shuffled(self, items: Iterable[Item], purpose: object) -> list[Item]:
        """The items in the same random order for the same seed and purpose."""
        # Of `random`, only `random()` is promised to stay the same in every Python version.
        draw = self.random(purpose).random
        return sorted(items, key=lambda _: draw())

    @classmethod
    def window(cls, study: Study) -> Window:
        return Window(300, 300)

    @classmethod
    def placeholders_in(cls, study: Study) -> Collection[str]:
        """Those of `placeholder_names` that have a value in this study."""
        return cls.placeholder_names

    def placeholders(self) -> Mapping[str, Any]:
        """Values for the `{placeholders}` that any of the task's texts may use."""
        return {}

    def instructions(self) -> Sequence[str]:
        """The keys of the texts on the instructions page."""
        return ["instructions"]

    def summary(self, ended_by: str | None) -> Mapping[str, Any]:
        """Values of the task's columns that depend on how the session ended."""
        return {}

    def stages(self) -> Sequence[Stage]:
        """The task's parts, in order: for `check`, the dashboard, the report and previews."""
        return ()

    def start_at(self, stage: str, now: float) -> State:
        """Where a preview lands that skips to one of `stages`."""
        return self.start(now)

    def plan(self, stage: str) -> Iterator[Lesson] | None:
        """All the trials that a stage may come to, in order; None if they depend on the answers.

        Their labels are those that a right answer would be taught.
        """
        return None

    def exhibits(self) -> Iterable[Exhibit]:
        """The items that `check` and the dashboard show."""
        return ()

    def images(self) -> Collection[str]:
        """The hashes of the images that the browser loads before the first trial."""
        return ()

    def money(self, cents: float) -> str:
        """An amount as the participant reads it."""
        return f"{cents / 100:.2f}" if cents == int(cents) else f"{cents / 100:g}"

    def feedback(self, trial: Trial) -> Screen | None:
        """What to show between a stored trial and the next screen."""
        return None

    def judge(self, trials: Sequence[Trial], ended_by: str) -> list[Verdict]:
        """Apply the task's exclusion rules to a finished session."""
        return []

    @abstractmethod
    def start(self, now: float) -> State:
        """The state before the first screen."""

    @abstractmethod
    def screen(self, state: State) -> Screen:
        """What this state shows."""

    @abstractmethod
    def advance(self, state: State, answer: Answer, now: float) -> Outcome:
        """`answer` is already checked against the screen's fields. Leave `state` unchanged."""
