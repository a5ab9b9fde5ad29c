"""What a study file says about a line task. Values are percentages."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from categorylab.experiment_server import limits
from categorylab.experiment_server.study.mistakes import Mistake, Place
from categorylab.experiment_server.study.settings import Condition, Exclusions, Section, Study
from categorylab.experiment_server.study.texts import default_texts
from categorylab.experiment_server.tasks.responses import Keys, Labels

MOST_EXAMPLES = 36


def _is_a_percentage(value: float) -> float:
    if not 1 <= value <= 99:
        raise ValueError(f"give a percentage from 1 to 99, not {value:g}")
    return value


Value = Annotated[float, AfterValidator(_is_a_percentage)]


class LinesDesign(Section):
    labels: Labels
    """Two category names. Which one names A is drawn."""
    keys: Keys = ["f", "j"]
    """The left and right response keys."""
    dimensions: list[Literal["position", "height"]] = Field(min_length=1)
    """What the value draws. One is drawn for each participant."""
    reverse: bool
    """Whether half the participants see v as 100 − v."""
    scale_to_window: bool = False
    """Scale the display in place of using exact pixels."""
    examples_a: list[Value] = Field(min_length=1, max_length=MOST_EXAMPLES)
    """The examples of A, as percentages from 1 to 99."""
    examples_b: list[Value] = Field(default=[], max_length=MOST_EXAMPLES)
    """The examples of B. Without any, the task has one category."""
    test_values: list[Value] = Field(min_length=1, max_length=1000)
    """The test items."""


class LinesCondition(Condition):
    response_type: Literal["choice", "rating"]
    """A rating is the probability of A."""
    repeats: int = Field(ge=1)
    """Shuffled blocks of the test items."""
    n_examples: int | None = Field(default=None, ge=1)
    """How many of A are shown: both ends of the range, and a random rest. By default all."""
    examples_a: list[Value] | None = Field(default=None, min_length=1, max_length=MOST_EXAMPLES)
    """This condition's own values."""
    n_shown_first: int | None = Field(default=None, ge=1)
    """Show this many of A, then the `reveal` text, then the rest."""
    story: str = ""
    """A page before the examples, and so after the checks."""
    reveal: str = ""
    """The text that announces the remaining examples."""
    reminder: str = ""
    """A line that stays up during the test."""

    def levels(self) -> dict[str, str]:
        return self.factors | {"response_type": self.response_type}


class LinesExclusions(Exclusions):
    accuracy: float = Field(default=0.8, ge=0, lt=1)
    """Exclude a mean response at or below this inside A's range."""


class LinesStudy(Study):
    design: LinesDesign
    conditions: Sequence[LinesCondition]
    exclusions: LinesExclusions = LinesExclusions()

    def pool(self, condition: LinesCondition) -> list[float]:
        """The values from which a condition's examples of A are taken, in ascending order."""
        return sorted(condition.examples_a or self.design.examples_a)

    def n_examples(self, condition: LinesCondition) -> int:
        return condition.n_examples or len(self.pool(condition))

    def passages(self) -> dict[Place, str]:
        return super().passages() | {
            ("conditions", index, field): passage
            for index, condition in enumerate(self.conditions)
            for field in ("reveal", "reminder")
            if (passage := getattr(condition, field))
        }

    def doubts(self) -> list[str]:
        doubts = super().doubts()
        for condition in self.conditions:
            own = self.under(condition)
            pool = own.pool(condition)
            if not any(pool[0] <= value <= pool[-1] for value in own.design.test_values):
                doubts.append(
                    f"design.test_values: none lies within A's range in `{condition.name}`, so "
                    "the accuracy rule can exclude nobody there."
                )
            if any(pool[0] <= value <= pool[-1] for value in own.design.examples_b):
                doubts.append(
                    f"design.examples_b: some lie within A's range in `{condition.name}`, where "
                    "the accuracy rule counts B as an error. Move them, or lower "
                    "exclusions.accuracy."
                )
        return doubts

    def mistakes(self, condition: Any) -> Iterator[Mistake]:
        available, shown = len(self.pool(condition)), self.n_examples(condition)
        own = ("conditions", self.conditions.index(condition))
        if shown > available:
            fix = f"`examples_a` has only {available} values; add some, or lower {shown}"
            yield Mistake((*own, "n_examples"), fix)
        if (condition.n_shown_first or 0) >= shown:
            fix = f"make it less than the {shown} examples shown in all"
            yield Mistake((*own, "n_shown_first"), fix)
        if bool(condition.n_shown_first) != bool(condition.reveal):
            yield Mistake((*own, "reveal"), "give both `reveal` and `n_shown_first`, or neither")
        if condition.repeats * len(self.design.test_values) > limits.TRIALS_A_SESSION:
            fix = f"lower it; the limit is {limits.TRIALS_A_SESSION} trials"
            yield Mistake((*own, "repeats"), fix)
        of_two = default_texts(Path(__file__).with_name("texts.toml"))
        keys = ["instructions", *["question_choice"] * (condition.response_type == "choice")]
        unchanged = [f"text.{key}" for key in keys if self.text[key] == of_two[key]]
        if unchanged and not self.design.examples_b:
            yield Mistake(
                ("design", "examples_b"),
                f"without any there is one category, but {unchanged[0]} still speaks of two; add "
                "examples, or take the texts of lines-generalization",
            )
