"""What a study file says about a line task. Values are percentages."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from categorylab.experiment_server import limits
from categorylab.experiment_server.study.settings import Condition, Exclusions, Section, Study
from categorylab.experiment_server.study.texts import check_placeholders
from categorylab.experiment_server.tasks.responses import Keys, Labels

MOST_EXAMPLES = 36
PLACEHOLDERS = ("label_a", "label_b", "n_a", "n_b", "n_total", "n_more", "n_tests")


def _is_a_percentage(value: float) -> float:
    if not 1 <= value <= 99:
        raise ValueError(f"give a percentage from 1 to 99, not {value:g}")
    return value


Value = Annotated[float, AfterValidator(_is_a_percentage)]
Story = Annotated[str, AfterValidator(lambda text: check_placeholders(text, PLACEHOLDERS))]


class LinesDesign(Section):
    labels: Labels
    keys: Keys = ["f", "j"]
    dimensions: list[Literal["position", "height"]] = Field(min_length=1)
    reverse: bool
    scale_to_window: bool = False
    examples_a: list[Value] = Field(min_length=1, max_length=MOST_EXAMPLES)
    examples_b: list[Value] = Field(default=[], max_length=MOST_EXAMPLES)
    test_values: list[Value] = Field(min_length=1, max_length=1000)


class LinesCondition(Condition):
    response_type: Literal["choice", "rating"]
    repeats: int = Field(ge=1)
    n_examples: int | None = Field(default=None, ge=1)
    examples_a: list[Value] | None = Field(default=None, min_length=1, max_length=MOST_EXAMPLES)
    n_shown_first: int | None = Field(default=None, ge=1)
    story: Story = ""
    reveal: Story = ""
    reminder: Story = ""

    def levels(self) -> dict[str, str]:
        return self.factors | {"response_type": self.response_type}


class LinesExclusions(Exclusions):
    accuracy: float = Field(default=0.8, ge=0, lt=1)


class LinesStudy(Study):
    design: LinesDesign
    conditions: Sequence[LinesCondition]
    exclusions: LinesExclusions = LinesExclusions()

    def pool(self, condition: LinesCondition) -> list[float]:
        """The values from which a condition's examples of A are taken, in ascending order."""
        return sorted(condition.examples_a or self.design.examples_a)

    def n_examples(self, condition: LinesCondition) -> int:
        return condition.n_examples or len(self.pool(condition))

    def passages(self) -> dict[str, str]:
        return super().passages() | {
            f"conditions[{number}].{field}": passage
            for number, condition in enumerate(self.conditions, 1)
            for field in ("story", "reveal", "reminder")
            if (passage := getattr(condition, field))
        }

    def doubts(self) -> list[str]:
        doubts = super().doubts()
        for condition in self.conditions:
            pool = self.pool(condition)
            if not any(pool[0] <= value <= pool[-1] for value in self.design.test_values):
                doubts.append(
                    f"design.test_values: none lies within A's range in `{condition.name}`, so "
                    "the accuracy rule can exclude nobody there."
                )
            if any(pool[0] <= value <= pool[-1] for value in self.design.examples_b):
                doubts.append(
                    f"design.examples_b: some lie within A's range in `{condition.name}`, where "
                    "the accuracy rule counts B as an error. Move them, or lower "
                    "exclusions.accuracy."
                )
        return doubts

    @model_validator(mode="after")
    def _conditions_fit_the_design(self) -> Self:
        mistakes = [
            f"conditions[{number}].{mistake}"
            for number, condition in enumerate(self.conditions, 1)
            for mistake in self._mistakes(condition)
        ]
        if mistakes:
            raise ValueError("\n".join(mistakes))
        return self

    def _mistakes(self, condition: LinesCondition) -> list[str]:
        available, shown = len(self.pool(condition)), self.n_examples(condition)
        mistakes = []
        if shown > available:
            mistakes.append(
                f"n_examples: `examples_a` has only {available} values; add some, or lower {shown}"
            )
        if (condition.n_shown_first or 0) >= shown:
            mistakes.append(f"n_shown_first: make it less than the {shown} examples shown in all")
        if bool(condition.n_shown_first) != bool(condition.reveal):
            mistakes.append("reveal: give both `reveal` and `n_shown_first`, or neither")
        if condition.repeats * len(self.design.test_values) > limits.TRIALS_A_SESSION:
            mistakes.append(f"repeats: lower it; the limit is {limits.TRIALS_A_SESSION} trials")
        return mistakes
