"""What a study file says about a `categories` task. `checking` holds the rules between tables."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from categorylab.analysis.criterion import Criterion
from categorylab.experiment_server import limits
from categorylab.experiment_server.study.settings import Exclusions, Name, Section, optional
from categorylab.experiment_server.tasks.responses import Key, distinct
from categorylab.stimuli.kinds import KINDS

LETTERS = "ABCDEFGHIJKL"
OUTSIDE = "not-A"
# The kinds whose items bring their own content, under a key of the kind's name.
OWN_CONTENT = ("image", "text")


def _is_a_category(category: str) -> str:
    if category not in (*LETTERS, OUTSIDE):
        raise ValueError(
            f"write A for the first of `labels`, B for the second and so on, not `{category}`"
        )
    return category


def _each_once(names: list[str]) -> list[str]:
    if len(set(names)) < len(names):
        raise ValueError("name each once; to repeat an item, give it `repeats`")
    return names


Category = Annotated[str, AfterValidator(_is_a_category)]
Share = Annotated[float, Field(ge=0, le=1)]
Features = Annotated[list[Share], Field(max_length=limits.FEATURES)]
Count = Annotated[int, Field(ge=1, le=limits.TRIALS_A_SESSION)]
Pause = Annotated[int, Field(ge=0, le=limits.LONGEST_SCREEN_MS)]
# Anything shorter than a frame is probably meant as seconds.
Duration = Annotated[int, Field(ge=16, le=limits.LONGEST_SCREEN_MS)]
Money = Annotated[float, Field(ge=0, le=limits.BONUS)]
Lines = Annotated[
    list[Annotated[str, Field(min_length=1, max_length=limits.FREE_TEXT_LENGTH)]],
    BeforeValidator(lambda text: text.strip().splitlines() if isinstance(text, str) else text),
]


class Item(Section):
    """One stimulus or, with `mean`, `n` of them that are drawn for each participant."""

    name: str = Field(min_length=1, max_length=100)
    """Its name in the export. Items of one name are one stimulus, and may differ in category."""
    x: Features = optional([])
    """Its features, each from 0 to 1. Beside an `image` or a `text`, only models use them."""
    category: Category | None = optional(None)
    """`"A"`, `"B"`, …, or `"not-A"` with one label. An item that is only tested needs none."""
    p: dict[Category, Share] = optional({})
    """In place of `category`, chances such as `{ A = 0.8, B = 0.2 }`. Each trial draws anew."""
    repeats: Count = optional(1)
    """How often it comes in each block."""
    frequency: Annotated[float, Field(gt=0, le=1e9)] | None = optional(None)
    """Its weight where `order = "by-frequency"`. Weights need not sum to 1."""
    image: str = optional("")
    """A PNG, JPEG, WebP or SVG file in or below the study file's folder."""
    text: Lines = optional([])
    """One string or a list of lines, shown exactly as written."""
    mean: Features = optional([])
    """In place of `x`, a normal distribution's mean. A point outside 0 to 1 is drawn again."""
    sd: list[Annotated[float, Field(ge=0, le=0.5)]] = optional([])
    """That distribution's standard deviation on each feature."""
    correlation: Annotated[float, Field(ge=-1, le=1)] = optional(0)
    """Its correlation between x1 and x2."""
    n: Count = optional(1)
    """How many items are drawn from it for each person. They are named NAME-1, NAME-2, …"""

    @field_validator("p")
    @classmethod
    def _sums_to_one(cls, p: dict[str, float]) -> dict[str, float]:
        if abs((total := math.fsum(p.values())) - 1) > 1e-6:
            raise ValueError(f"make these probabilities sum to 1; they sum to {total:g}")
        return dict(sorted(p.items()))

    @model_validator(mode="after")
    def _says_each_thing_once(self) -> Self:
        if self.category and self.p:
            raise ValueError("give `category` or `p`, not both")
        if self.mean and self.x:
            raise ValueError("give `x` for one item, or `mean` to draw several, not both")
        if len(self.sd) != len(self.mean):
            raise ValueError("give `mean` and `sd` together, each with a number for every feature")
        if self.correlation and len(self.mean) < 2:
            raise ValueError("`correlation` is between x1 and x2, so give a `mean` for both")
        if self.n > 1 and not self.mean:
            raise ValueError("`n` counts items drawn from a `mean`; to repeat one, use `repeats`")
        return self

    @property
    def chances(self) -> dict[str, float]:
        return {self.category: 1.0} if self.category else self.p

    @property
    def centre(self) -> list[float]:
        return self.x or self.mean


class Stimuli(Section):
    kind: str
    """`shapes`, `grating`, `lines`, `plankton`, `image` or `text`."""
    features: list[str] = []
    """What draws x1, x2, …; by default the kind's first features."""
    introduce: bool = False
    """Begin with a page that shows both ends of each feature."""

    @field_validator("kind")
    @classmethod
    def _is_known(cls, kind: str) -> str:
        if kind not in (*KINDS, *OWN_CONTENT):
            raise ValueError(f"use one of {', '.join((*KINDS, *OWN_CONTENT))}, not `{kind}`")
        return kind


class Stop(Section):
    """What ends a phase before its last block."""

    accuracy: Annotated[float, Field(gt=0, le=1)] | None = None
    """The share of right answers to reach, over `blocks` or a `window`."""
    blocks: Count | None = None
    """So many blocks in a row must each reach `accuracy`; one by default."""
    window: Count | None = None
    """The last so many trials must reach `accuracy`."""
    run: Count | None = None
    """So many right in a row."""
    minutes: Annotated[float, Field(gt=0)] | None = None
    """End with the first answer so long after the phase's first trial, breaks included."""
    required: bool = False
    """Missing the criterion ends the whole task. The person is still paid."""

    @model_validator(mode="after")
    def _is_one_rule(self) -> Self:
        spans = [key for key in ("blocks", "window", "run") if getattr(self, key)]
        if len(spans) > 1 or (self.run and self.accuracy):
            raise ValueError(
                "give one criterion: `accuracy` with `blocks`, `accuracy` with `window`, or `run`. "
                "A condition takes a key away by setting it to false"
            )
        if (self.blocks or self.window) and not self.accuracy:
            raise ValueError(f"add the `accuracy` to reach over the `{spans[0]}`, such as 0.9")
        if self.required and not (self.accuracy or self.run):
            raise ValueError("`required` needs a criterion; add `accuracy` or `run`")
        return self

    def criterion(self, block_trials: int) -> Criterion | None:
        if self.accuracy is None:
            return Criterion(self.run) if self.run else None
        if self.window:
            return Criterion.of_accuracy(self.accuracy, self.window)
        return Criterion.of_accuracy(self.accuracy, block_trials, self.blocks or 1)


class Phase(Section):
    kind: Literal["study", "learn", "test"]
    """Examples with their labels; an answer and then feedback; or an answer only."""
    items: Annotated[list[str], AfterValidator(_each_once)] = Field(min_length=1)
    """Names of sets, or of single items."""
    instructions: str = ""
    """The page before it, in Markdown. Each kind has a default."""
    blocks: Count = 1
    """A block is every item, `repeats` times."""
    order: Literal["shuffled", "fixed", "by-category", "by-frequency"] = "shuffled"
    """Within a block: shuffled, as written, one category after another, or each trial drawn."""
    block_trials: Count | None = None
    """The trials in a block, where `order = "by-frequency"`."""
    together: bool = False
    """Show a study phase's examples on one page."""
    stop: Stop = Stop()
    """What ends it before its last block."""
    break_every: Count | None = None
    """A break after this many trials."""
    catch_trials: int = Field(default=0, ge=0, le=100)
    """Screens that name the button to press, spread over the trials that everyone must do."""
    response: Literal["choice", "rating", "old-new"] = "choice"
    """A rating is P(A), from 0% to 100%. An item is old if they saw it in an earlier phase."""
    confidence: bool = False
    """Ask for confidence after each answer."""
    feedback: Literal["full", "right-or-wrong", "none"] = "full"
    """What a learning trial reveals."""
    stimulus_with_feedback: bool = True
    """Whether the feedback shows the stimulus. It never does where `stimulus_ms` is set."""
    bonus: bool = True
    """Whether the phase counts toward the bonus."""
    fixation_ms: Pause = 0
    """A cross before the stimulus."""
    stimulus_ms: Duration | None = None
    """How long the stimulus shows at most, or each example. By default, until the answer."""
    deadline_ms: Duration | None = None
    """From the stimulus's onset. After five time-outs in a row the task waits for a key."""
    feedback_delay_ms: Pause = 0
    """A blank from the answer to the feedback."""
    feedback_duration_ms: Duration | None = None
    """How long the feedback shows. By default, until a key."""
    gap_ms: Pause = 400
    """A blank before the next trial."""

    @property
    def feedback_given(self) -> str | None:
        return self.feedback if self.kind == "learn" and self.feedback != "none" else None

    @property
    def repeats_stimulus(self) -> bool:
        """Whether there is feedback that shows the stimulus."""
        return bool(self.feedback_given) and self.stimulus_with_feedback and not self.stimulus_ms

    @property
    def fixed_ms(self) -> int:
        """What a trial takes besides the participant's own time."""
        feedback = self.feedback_delay_ms + (self.feedback_duration_ms or 0)
        example = (self.stimulus_ms or 0) if self.kind == "study" else 0
        return self.fixation_ms + example + (feedback if self.feedback_given else 0) + self.gap_ms


class Counterbalance(Section):
    labels: bool = True
    """Which label names which category. Turn it off if the labels mean something. With images or
    texts it has no default."""
    keys: bool = True
    """Which label has which button and key."""
    features: bool = True
    """Which feature draws x1, x2, …, among those that can draw the same values."""
    ends: bool = True
    """For each feature, whether x is drawn as 1 − x."""


class Bonus(Section):
    """Amounts are in the currency's main unit, such as pounds."""

    currency: str = Field(min_length=1, max_length=8)
    """The sign that participants see, such as `"£"`."""
    per_correct: Money = 0.0
    """For each answer that matches the trial's category, in tests too."""
    per_criterion: Money = 0.0
    """For each phase whose criterion is met."""
    cap: Money
    """The most that one person earns."""


class CategoriesDesign(Section):
    labels: Annotated[list[str], AfterValidator(distinct)] = Field(
        min_length=1, max_length=len(LETTERS)
    )
    """The names that participants see for A, B, … With one, the answer is yes or no."""
    keys: Annotated[list[Key], AfterValidator(distinct)] = []
    """One for each button: by default `f` and `j`, or with more `1` to `0`, `o` and `p`."""
    stimuli: Stimuli
    """How the items are shown."""
    items: dict[Name, Annotated[list[Item], Field(min_length=1, max_length=limits.ITEMS)]] = {}
    """Sets of items, by name. A set is a list, or the path of a spreadsheet."""
    phases: dict[Name, Phase] = Field(default={}, max_length=limits.PHASES)
    """The phases, by name. Each begins with a page of instructions."""
    phase_order: list[str] = []
    """The phases that run; by default all, in the file's order."""
    counterbalance: Counterbalance = Counterbalance()
    """What is drawn for each participant; `false` for nothing."""
    confidence_points: int = Field(default=5, ge=2, le=9)
    """The steps of the confidence scale, on the digit keys."""
    bonus: Bonus | None = None
    """Pay for performance."""

    @property
    def categories(self) -> Sequence[str]:
        """What can be chosen."""
        return list(LETTERS[: len(self.labels)]) if len(self.labels) > 1 else ["A", OUTSIDE]

    @property
    def response_keys(self) -> Sequence[str]:
        n = len(self.categories)
        return self.keys[:n] or list("fj" if n == 2 else "1234567890op"[:n])

    @cached_property
    def running(self) -> dict[str, Phase]:
        """The phases that run, in their order."""
        order = self.phase_order or self.phases
        return {name: self.phases[name] for name in order if name in self.phases}

    def listed(self) -> Iterator[tuple[tuple[Any, ...], Item]]:
        """Every item, with its place in the file."""
        for group, items in self.items.items():
            for index, item in enumerate(items):
                yield ("design", "items", group, index), item

    def named(self, name: str) -> list[Item]:
        """A set of items, or else the items that have this name."""
        return self.items.get(name) or self._by_name.get(name, [])

    @cached_property
    def _by_name(self) -> dict[str, list[Item]]:
        by_name: dict[str, list[Item]] = {}
        for _, item in self.listed():
            by_name.setdefault(item.name, []).append(item)
        return by_name

    def items_of(self, phase: Phase) -> list[Item]:
        return [item for name in phase.items for item in self.named(name)]

    def block_trials(self, phase: Phase) -> int:
        return phase.block_trials or sum(item.n * item.repeats for item in self.items_of(phase))

    @cached_property
    def features(self) -> list[str]:
        """What draws x1, x2, … without counterbalancing."""
        if self.stimuli.kind in OWN_CONTENT:
            return []
        n = max((len(item.centre) for _, item in self.listed()), default=0)
        return self.stimuli.features or list(KINDS[self.stimuli.kind].features)[:n]

    @cached_property
    def is_binary(self) -> list[bool]:
        """For each drawn feature, whether every item has it at 0 or 1."""
        return [
            all(item.x and item.x[d] in (0, 1) for _, item in self.listed())
            for d in range(len(self.features))
        ]


class CategoriesExclusions(Exclusions):
    """A rule without a threshold is measured, and excludes nobody."""

    criterion_missed: bool = False
    """Exclude anyone who missed a phase's criterion."""
    accuracy: Annotated[float, Field(ge=0, lt=1)] | None = None
    """Exclude an accuracy at or below this."""
    accuracy_phases: list[str] = []
    """The phases that `accuracy` covers; by default all."""
    catch_failures: int = Field(default=1, ge=0)
    """Exclude more failed catch trials than this."""
    too_fast: Share | None = None
    """Exclude more than this share of answers under `too_fast_ms`."""
    too_fast_ms: Duration = 200
    """What counts as too fast."""
    same_key: Share | None = None
    """Exclude more than this share of choices with one button."""
    time_outs: Share | None = None
    """Exclude more than this share of trials timed out."""
    away_seconds: Annotated[float, Field(ge=0)] | None = None
    """Exclude more time than this hidden or out of focus in trials. Breaks do not count."""
