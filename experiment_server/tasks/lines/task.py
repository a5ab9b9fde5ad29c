"""One participant's examples, test items and accuracy rule."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, cast

from categorylab.experiment_server.study.settings import Study
from categorylab.experiment_server.study.texts import fill
from categorylab.experiment_server.tasks.base import (
    Answer,
    Column,
    Exhibit,
    Lesson,
    Outcome,
    Screen,
    Stage,
    State,
    Task,
    Trial,
    Verdict,
    Window,
)
from categorylab.experiment_server.tasks.lines.settings import LinesCondition, LinesStudy
from categorylab.experiment_server.tasks.responses import BUTTONS, RATINGS
from categorylab.stimuli.lines import line_svg

EXAMPLES_A_ROW = 6


class Example(NamedTuple):
    value: float
    category: str
    stage: int


class LinesTask(Task):
    study_type = LinesStudy
    folder = Path(__file__).parent
    columns: ClassVar = {
        "dimension": Column(str, "What varied on screen: the line's position or its height."),
        "reversed": Column(bool, "Whether the value v was drawn as 100 - v."),
        "drawn_value": Column(float, "The line's position or height as drawn, in percent."),
        "label_a": Column(str, "The name under which category A was shown."),
        "stage": Column(int, "For an example: 1 if shown at once, 2 if revealed later."),
    }
    rules: ClassVar = {
        "accuracy": "The mean response (1 for a choice of A, or the rating) to test items within "
        "the range of A's examples. At or below the threshold, it excludes."
    }
    placeholder_names = ("label_a", "label_b", "n_a", "n_b", "n_total", "n_more", "n_tests")
    tells_story = True
    study: LinesStudy
    condition: LinesCondition

    @cached_property
    def dimension(self) -> str:
        return self.shuffled(self.study.design.dimensions, "dimension")[0]

    @cached_property
    def reversed(self) -> bool:
        return self.study.design.reverse and self.random("reversed").random() < 0.5

    @cached_property
    def labels(self) -> list[str]:
        """The names of A and of B."""
        return self.shuffled(self.study.design.labels, "labels")

    @cached_property
    def values_a(self) -> list[float]:
        """The ends of A's range come first, so that every subset spans it."""
        pool = self.study.pool(self.condition)
        ordered = [pool[0], pool[-1], *self.shuffled(pool[1:-1], "subset")]
        return ordered[: self.study.n_examples(self.condition)]

    @cached_property
    def examples(self) -> list[Example]:
        """In the order in which they appear on screen."""
        first = self.condition.n_shown_first or len(self.values_a)
        groups = [
            (self.values_a[:first], "A", 1),
            (self.study.design.examples_b, "B", 1),
            (self.values_a[first:], "A", 2),
        ]
        return [
            Example(value, category, stage)
            for values, category, stage in groups
            for value in self.shuffled(values, f"order {category}{stage}")
        ]

    @cached_property
    def test_values(self) -> list[float]:
        return [
            value
            for block in range(self.condition.repeats)
            for value in self.shuffled(self.study.design.test_values, f"block {block}")
        ]

    @cached_property
    def choices(self) -> dict[str, str]:
        """The canonical meaning of each button."""
        if not self.study.design.examples_b:
            return dict(zip(BUTTONS, ("A", "not-A"), strict=True))
        meanings = ["A" if label == self.labels[0] else "B" for label in self.study.design.labels]
        return dict(zip(BUTTONS, meanings, strict=True))

    @cached_property
    def _pages(self) -> list[str]:
        story = ["story"] if self.condition.story else []
        reveal = ["reveal", "more-examples"] if self.condition.reveal else []
        return [*story, "examples", *reveal]

    @classmethod
    def window(cls, study: Study) -> Window:
        # The largest condition sets the size for all, so the size tells nobody their condition.
        lines = cast(LinesStudy, study)
        rows, scales = 0, True
        for condition in lines.conditions:
            own = lines.under(condition)
            counts = (own.n_examples(condition), len(own.design.examples_b))
            rows = max(rows, sum(math.ceil(count / EXAMPLES_A_ROW) for count in counts))
            scales &= own.design.scale_to_window
        return Window(1240, 232 + 116 * rows, 0.7 if scales else 1)

    def placeholders(self) -> Mapping[str, Any]:
        n_a, n_b = len(self.values_a), len(self.study.design.examples_b)
        return {
            "label_a": self.labels[0],
            "label_b": self.labels[1],
            "n_a": n_a,
            "n_b": n_b,
            "n_total": n_a + n_b,
            "n_more": n_a - (self.condition.n_shown_first or n_a),
            "n_tests": len(self.test_values),
        }

    def instructions(self) -> Sequence[str]:
        return ["instructions", f"instructions_{self.condition.response_type}"]

    def stages(self) -> Sequence[Stage]:
        n_examples, n_tests = len(self.examples), len(self.test_values)
        return [
            Stage("examples", "study", n_examples, n_examples),
            Stage("test", "test", n_tests, n_tests, self.condition.repeats),
        ]

    def start_at(self, stage: str, now: float) -> State:
        return {"position": len(self._pages) if stage == "test" else 0}

    def plan(self, stage: str) -> Iterator[Lesson]:
        if stage == "test":
            return (Lesson([_canonical(value)], None) for value in self.test_values)
        return (Lesson([_canonical(e.value)], e.category) for e in self.examples)

    def exhibits(self) -> Iterator[Exhibit]:
        design = self.study.design
        for group, chances, values in (
            ("examples", {"A": 1.0}, self.study.pool(self.condition)),
            ("examples", {"B": 1.0}, design.examples_b),
            ("test", {}, design.test_values),
        ):
            for value in values:
                picture = line_svg(value, design.dimensions[0])
                yield Exhibit(f"{value:g}", group, chances, [_canonical(value)], picture)

    def start(self, now: float) -> State:
        return {"position": 0}

    def screen(self, state: State) -> Screen:
        position = state["position"]
        if position >= len(self._pages):
            return self._test_screen(position - len(self._pages))
        page = self._pages[position]
        if page == "story":
            return Screen(page, "page.html", {"passages": [self.condition.story]})
        stage = 2 if page == "more-examples" else 1
        passage = self.condition.reveal if page == "reveal" else self.study.text["study_examples"]
        seen = [(trial.stimulus, trial.category) for trial in self._example_trials(page)]
        context = {"stage": stage, "passage": passage}
        return Screen(page, "examples.html", context, cue={"examples": seen, "stage": "examples"})

    def advance(self, state: State, answer: Answer, now: float) -> Outcome:
        position = state["position"]
        following = {"position": position + 1}
        if position < len(self._pages):
            return Outcome(following, self._example_trials(self._pages[position]))
        index = position - len(self._pages)
        trial = self._trial("test", self.test_values[index])
        if self.condition.response_type == "rating":
            trial.rating = RATINGS[answer["response"]]
        else:
            trial.choice = self.choices[answer["response"]]
        last = index + 1 == len(self.test_values)
        return Outcome(following, [trial], "completed" if last else None)

    def judge(self, trials: Sequence[Trial], ended_by: str) -> list[Verdict]:
        return self.judge_accuracy(
            [
                float(trial.choice == "A") if trial.rating is None else trial.rating
                for trial in trials
                if trial.phase == "test" and self.inside_a(trial.stimulus[0])
            ]
        )

    def inside_a(self, x: float) -> bool:
        """Whether a canonical stimulus lies within the range of A's examples."""
        return _canonical(min(self.values_a)) <= x <= _canonical(max(self.values_a))

    def judge_accuracy(self, responses_inside_a: Sequence[float]) -> list[Verdict]:
        """The paper's rule: a mean response at or below the threshold excludes."""
        if not len(responses_inside_a):
            return []
        # Rounding keeps a mean of exactly 80% from passing as 0.8000000000000002.
        accuracy = round(math.fsum(responses_inside_a) / len(responses_inside_a), 9)
        threshold = self.study.exclusions.accuracy
        return [Verdict("accuracy", accuracy <= threshold, accuracy, threshold)]

    def _drawn(self, value: float) -> float:
        return round(100 - value, 9) if self.reversed else value

    def _picture(self, value: float) -> str:
        drawn = self._drawn(value)
        label = fill(self.study.text[f"picture_{self.dimension}"], {"percent": f"{drawn:g}"})
        return line_svg(drawn, self.dimension, label=label)

    def groups(self, stage: int) -> list[tuple[str, list[str]]]:
        """Each category's name, with the pictures that are on screen by this stage."""
        shown = [example for example in self.examples if example.stage <= stage]
        groups = [
            (label, [self._picture(e.value) for e in shown if e.category == category])
            for label, category in zip(self.labels, "AB", strict=True)
        ]
        return [group for group in groups if group[1]]

    def _trial(self, phase: str, value: float, example: Example | None = None) -> Trial:
        details = {
            "dimension": self.dimension,
            "reversed": self.reversed,
            "drawn_value": self._drawn(value),
            "label_a": self.labels[0],
            "stage": example.stage if example else None,
        }
        category = example.category if example else None
        return Trial(phase, [_canonical(value)], category, details=details)

    def _example_trials(self, page: str) -> list[Trial]:
        stage = {"examples": 1, "more-examples": 2}.get(page)
        return [self._trial("study", e.value, e) for e in self.examples if e.stage == stage]

    def _test_screen(self, index: int) -> Screen:
        value = self.test_values[index]
        rated = self.condition.response_type == "rating"
        cue: dict[str, Any] = {"stimulus": [_canonical(value)], "stage": "test"}
        if rated:
            cue["ratings"] = RATINGS
        else:
            cue["choices"] = {meaning: button for button, meaning in self.choices.items()}
        fields = {"response": RATINGS if rated else BUTTONS}
        picture = partial(self._picture, value)
        return Screen("test", "test.html", {}, fields, cue, True, picture=picture, number=index + 1)


def _canonical(percent: float) -> float:
    return round(percent / 100, 11)
