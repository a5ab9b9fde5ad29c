"""One participant's specimens, feedback and interludes, up to the criterion or a limit."""

from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path
from typing import Any, ClassVar

from categorylab.analysis.criterion import Criterion, Record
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
)
from categorylab.experiment_server.tasks.plankton.settings import PlanktonStudy
from categorylab.experiment_server.tasks.responses import BUTTONS
from categorylab.stimuli.plankton import PARTS, part_svg, plankton_svg


class PlanktonTask(Task):
    study_type = PlanktonStudy
    folder = Path(__file__).parent
    columns: ClassVar = {
        "most_likely": Column(str, "The class that is more likely given the stimulus."),
        "chose_most_likely": Column(bool, "Whether the choice was that class."),
        "correct": Column(bool, "Whether the choice matched the feedback: a smile or a frown."),
        "eye": Column(int, "Which of the eye's two forms was drawn."),
        "claw": Column(int, "Which of the claw's two forms was drawn."),
        "tail": Column(int, "Which of the tail's two forms was drawn."),
        "feature_parts": Column(str, "The body parts that carried x1, x2, ..., in that order."),
        "label_a": Column(str, "The species name under which class A was shown."),
        "criterion_met": Column(bool, "Whether they reached criterion. Empty if unfinished."),
        "criterion_window": Column(
            int, "For someone who reached criterion: how many last trials it constrained."
        ),
    }
    rules: ClassVar = {
        "criterion": "The number of trials done. Ending without reaching criterion excludes."
    }
    placeholder_names = ("label_1", "label_2", "key_1", "key_2", "window", "minutes")
    study: PlanktonStudy

    @cached_property
    def criterion(self) -> Criterion:
        return Criterion(**dict(self.study.design.criterion))

    @cached_property
    def _parts(self) -> list[str]:
        """The body part that carries each feature."""
        return self.shuffled(PARTS, "parts")[: len(self.study.design.environment[0].stimulus)]

    @cached_property
    def _looks(self) -> list[dict[str, int]]:
        """For each stimulus of the environment, the form of every body part."""
        flips = {part: int(self.random(part).random() < 0.5) for part in PARTS}
        return [
            flips
            | {
                part: flips[part] ^ int(bit)
                for part, bit in zip(self._parts, specimen.stimulus, strict=True)
            }
            for specimen in self.study.design.environment
        ]

    @cached_property
    def _choices(self) -> dict[str, str]:
        """The canonical meaning of each button."""
        return dict(zip(BUTTONS, self.shuffled("AB", "labels"), strict=True))

    @cached_property
    def _labels(self) -> dict[str, str]:
        return dict(zip(self._choices.values(), self.study.design.labels, strict=True))

    @cached_property
    def _thresholds(self) -> list[float]:
        return list(accumulate(specimen.p for specimen in self.study.design.environment))[:-1]

    @cached_property
    def _planned(self) -> dict[int, tuple[int, str]]:
        """What `plan` drew ahead, since seeding a draw is much of a simulated trial's cost."""
        return {}

    def draw(self, number: int) -> tuple[int, str]:
        """The stimulus of a trial, as an index into the environment, and its class."""
        if number in self._planned:
            return self._planned[number]
        chance = self.random(number).random
        index = bisect(self._thresholds, chance())
        return index, "A" if chance() < self.study.design.environment[index].p_a else "B"

    def placeholders(self) -> Mapping[str, Any]:
        design = self.study.design
        return {
            "label_1": design.labels[0],
            "label_2": design.labels[1],
            "key_1": design.keys[0].upper(),
            "key_2": design.keys[1].upper(),
            "window": design.criterion.window,
            "minutes": f"{design.time_limit_minutes:g}",
        }

    def summary(self, ended_by: str | None) -> Mapping[str, Any]:
        met = ended_by == "criterion"
        return {
            "criterion_met": met if ended_by else None,
            "criterion_window": self.criterion.window if met else None,
        }

    def stages(self) -> Sequence[Stage]:
        design, (window, max_errors, last, _) = self.study.design, self.criterion
        minutes = design.time_limit_minutes
        stop = f"at most {max_errors} errors in {window} trials"
        stop += f" and the last {last} of every stimulus right" if last else ""
        stop += f", or {minutes:g} minutes"
        most = design.max_trials
        return [Stage("learning", "learn", window, most, stop=stop, presses=2, minutes=minutes)]

    def plan(self, stage: str) -> Iterator[Lesson]:
        for number in range(1, self.study.design.max_trials + 1):
            index, category = self._planned[number] = self.draw(number)
            yield Lesson(self._stimuli[index], category)

    def exhibits(self) -> Iterator[Exhibit]:
        for one, x in zip(self.study.design.environment, self._stimuli, strict=True):
            chances = {category: p for category, p in (("A", one.p_a), ("B", 1 - one.p_a)) if p}
            picture = plankton_svg(*x)
            yield Exhibit(f"{one.stimulus} ({100 * one.p:g}%)", "learning", chances, x, picture)

    def start(self, now: float) -> State:
        record = Record.empty(len(self.study.design.environment))
        return self._after(0, record) | {"interlude": "familiarisation", "began": now}

    def screen(self, state: State) -> Screen:
        interlude = state["interlude"]
        if interlude == "familiarisation":
            return self._familiarisation()
        if interlude == "faq":
            return Screen("faq", "page.html", {"passages": [self.study.text["faq"]]})
        if interlude == "progress":
            return self._progress(Record(*state["record"]))
        return self._trial_screens[state["next"][0]]

    @cached_property
    def _trial_screens(self) -> list[Screen]:
        choices = {meaning: button for button, meaning in self._choices.items()}
        cue = {"choices": choices, "feedback": "full", "stage": "learning"}
        screen = partial(Screen, "learn", "trial.html", {}, {"response": BUTTONS}, recurs=True)
        return [
            screen(cue | {"stimulus": x}, picture=partial(self._picture, looks))
            for x, looks in zip(self._stimuli, self._looks, strict=True)
        ]

    @cached_property
    def _appearances(self) -> list[dict[str, Any]]:
        shared = {"feature_parts": " ".join(self._parts), "label_a": self._labels["A"]}
        return [looks | shared for looks in self._looks]

    def advance(self, state: State, answer: Answer, now: float) -> Outcome:
        if state["interlude"]:
            # The clock starts with the first trial.
            began = state["began"] if state["done"] else now
            return Outcome(state | {"interlude": None, "began": began})
        design, number = self.study.design, state["done"] + 1
        index, category = state["next"]
        choice = self._choices[answer["response"]]
        most_likely = design.environment[index].most_likely
        details = {
            "most_likely": most_likely,
            "chose_most_likely": choice == most_likely,
            "correct": choice == category,
            **self._appearances[index],
        }
        record = self.criterion.after(state["record"], choice == most_likely, index)
        return Outcome(
            state | self._after(number, record),
            [Trial("learn", self._stimuli[index], category, choice, details=details)],
            self.ending(number, record, now - state["began"]),
        )

    def feedback(self, trial: Trial) -> Screen:
        context = {"correct": trial.details["correct"], "label": self._labels[str(trial.category)]}
        picture = partial(self._picture, trial.details)
        return Screen("feedback", "feedback.html", context, recurs=True, picture=picture)

    def judge(self, trials: Sequence[Trial], ended_by: str) -> list[Verdict]:
        missed = ended_by != "criterion" and self.study.exclusions.criterion_missed
        return [Verdict("criterion", missed, len(trials))]

    def ending(self, number: int, record: Record, seconds: float) -> str | None:
        """Why the task is over after this trial, if it is."""
        design = self.study.design
        if seconds > design.time_limit_minutes * 60:
            return "time-limit"
        if self.criterion.is_met(record, number):
            return "criterion"
        return "trial-limit" if number >= design.max_trials else None

    def _after(self, done: int, record: Record) -> State:
        return {
            "done": done,
            "record": list(record),
            "interlude": self._interlude(done),
            "next": list(self.draw(done + 1)),
        }

    def _interlude(self, number: int) -> str | None:
        design = self.study.design
        if number == design.faq_after:
            return "faq"
        since = number - design.progress_from
        return "progress" if since >= 0 and since % design.progress_every == 0 else None

    @cached_property
    def _stimuli(self) -> list[list[int]]:
        return [list(map(int, specimen.stimulus)) for specimen in self.study.design.environment]

    def _picture(self, looks: Mapping[str, int]) -> str:
        label = "; ".join(self.study.text[f"{part}_{looks[part]}"] for part in PARTS)
        return plankton_svg(looks["eye"], looks["claw"], looks["tail"], label=label)

    def _familiarisation(self) -> Screen:
        text = self.study.text
        parts = [
            (
                part,
                plankton_svg(0, 0, 0, label=text[part], highlight=part),
                [part_svg(part, look, label=text[f"{part}_{look}"]) for look in (0, 1)],
            )
            for part in PARTS
            if part in self._parts
        ]
        return Screen("familiarisation", "familiarisation.html", {"parts": parts})

    def _progress(self, record: Record) -> Screen:
        """What the recent choices would score at the true frequencies, beside the optimum."""
        expected = optimal = 0.0
        for index, specimen in enumerate(self.study.design.environment):
            right, wrong = record.tally(index)
            rate = right / (right + wrong) if right + wrong else 0.5
            best = max(specimen.p_a, 1 - specimen.p_a)
            expected += specimen.p * (rate * best + (1 - rate) * (1 - best))
            optimal += specimen.p * best
        values = {
            "window": len(record.recent),
            "expected": f"{100 * expected:.1f}",
            "optimal": f"{100 * optimal:.1f}",
        }
        context = {"passages": [self.study.text["progress"]], "values": values}
        return Screen("progress", "page.html", context)
