"""What one participant of a `categories` study sees. No screen names an item or its category
before the answer.
"""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

from categorylab.experiment_server.tasks.base import Screen, Task, Trial
from categorylab.experiment_server.tasks.categories.appearance import Appearance
from categorylab.experiment_server.tasks.categories.settings import OUTSIDE, Phase
from categorylab.experiment_server.tasks.categories.specimens import Turn
from categorylab.experiment_server.tasks.categories.stages import Course
from categorylab.experiment_server.tasks.responses import RATINGS
from categorylab.experiment_server.tasks.timing import Pace


class Screens:
    def __init__(self, task: Task, appearance: Appearance) -> None:
        self._task, self._looks = task, appearance
        self._design, self._text = appearance.study.design, appearance.study.text
        self._asked: dict[str, tuple[dict[str, Any], ...]] = {}

    @cached_property
    def confidence(self) -> dict[str, float]:
        n = self._design.confidence_points
        return {str(point + 1): round(point / (n - 1), 4) for point in range(n)}

    @cached_property
    def _old_new(self) -> Sequence[str]:
        both = ["A", OUTSIDE]
        return self._task.shuffled(both, "old") if self._design.counterbalance.keys else both

    def meanings(self, is_old_new: bool = False) -> Sequence[str]:
        """What each button stands for. Old is A, and new is not-A."""
        return self._old_new if is_old_new else self._looks.buttons

    def buttons(self, is_old_new: bool = False) -> tuple[list[str], Sequence[str], list[str]]:
        """The buttons' labels, keys and values."""
        names, keys = self._looks.labels, self._design.response_keys
        if is_old_new:
            names, keys = {"A": self._text["old"], OUTSIDE: self._text["new"]}, [keys[0], keys[-1]]
        elif len(names) == 1:
            names = {"A": self._text["in_category"], OUTSIDE: self._text["not_in_category"]}
        labels = [names[meaning] for meaning in self.meanings(is_old_new)]
        return labels, keys, [str(place + 1) for place in range(len(labels))]

    def page(
        self, page: str, course: Course, done: int, last: str | None, cents: int | None
    ) -> Screen:
        """A screen between trials. `last` is why the phase before this one ended."""
        if page == "catch":
            return self.catch(course, done)
        if page == "features":
            return self._features()
        phase, text = course.phase, self._text
        values = {"done": done, "total": course.n_trials, "amount": self._task.money(cents or 0)}
        passages, notice = [text[page]] if page != "phase" else [], ""
        if page == "phase":
            kind = "old_new" if phase.response == "old-new" else phase.kind
            passages = [phase.instructions or text[f"begin_{kind}"]]
            notice = text.get(f"part_ended_{last}".replace("-", "_"), "")
            if phase.deadline_ms and phase.kind != "study":
                passages.append(text["deadline"])
                values["seconds"] = f"{phase.deadline_ms / 1000:g}"
        # Where no feedback is given, a running total would be feedback.
        elif page == "break" and cents is not None and phase.feedback_given:
            passages.append(text["bonus_so_far"])
        return Screen(page, "page.html", {"passages": passages, "values": values, "notice": notice})

    def catch(self, course: Course, done: int) -> Screen:
        labels, _, values = self.buttons()
        place = int(self._task.random(f"catch {course.name} {done}").random() * len(values))
        cue = {"answer": {"response": values[place]}, "catch": values}
        return Screen("catch", "catch.html", {"label": labels[place]}, {"response": values}, cue)

    def examples(self, course: Course) -> Screen:
        turns = [course.turn(index) for index in range(course.n_trials)]
        groups = {
            category: [turn.specimen for turn in turns if turn.category == category]
            for category in self._looks.buttons
        }
        context = {"groups": groups, "phase": course.phase, "pace": _example_pace(course.phase)}
        return Screen("examples", "examples.html", context, cue=_example_cue(course, turns))

    def trial(self, course: Course, turn: Turn, old: bool) -> Screen:
        phase, specimen = course.phase, turn.specimen
        picture = partial(self._looks.picture, specimen)
        if phase.kind == "study":
            context: dict[str, Any] = {"category": turn.category, "pace": _example_pace(phase)}
            cue = _example_cue(course, [turn])
            return Screen("example", "example.html", context, {}, cue, True, picture=picture)
        context, fields, cue = self._asked.get(course.name) or self._ask(course)
        cue = cue | {"item": specimen.name, "stimulus": specimen.x, "old": old}
        times_out = bool(phase.deadline_ms)
        return Screen(phase.kind, "trial.html", context, fields, cue, True, times_out, picture)

    def _ask(self, course: Course) -> tuple[dict[str, Any], ...]:
        """The context, fields and cue that all of a phase's trials have in common."""
        phase, is_old_new = course.phase, course.phase.response == "old-new"
        cue: dict[str, Any] = {
            "stage": course.name,
            "feedback": phase.feedback_given,
            "deadline_ms": phase.deadline_ms,
            "fixed_ms": phase.fixed_ms,
        }
        fields: dict[str, Any] = {"response": RATINGS}
        if phase.response == "rating":
            cue["ratings"] = RATINGS
        else:
            fields["response"] = self.buttons(is_old_new)[2]
            cue["choices"] = dict(zip(self.meanings(is_old_new), fields["response"], strict=True))
            cue["old_new"] = is_old_new
        if phase.confidence:
            fields["confidence"] = cue["confidence"] = self.confidence
        delay = phase.feedback_delay_ms if phase.feedback_given else 0
        pace = Pace(
            fixation_ms=phase.fixation_ms,
            stimulus_ms=phase.stimulus_ms,
            deadline_ms=phase.deadline_ms,
            feedback_delay_ms=delay,
            gap_ms=phase.gap_ms,
            stays=phase.repeats_stimulus and not delay,
        )
        return self._asked.setdefault(course.name, ({"course": course, "pace": pace}, fields, cue))

    def feedback(self, course: Course, trial: Trial) -> Screen | None:
        phase, details = course.phase, trial.details
        if not (phase.feedback_given or details["timed_out"]):
            return None
        verdict = {True: "right", False: "wrong", None: None}[details.get("correct")]
        shows = phase.repeats_stimulus
        context = {
            "verdict": "too_slow" if details["timed_out"] else verdict,
            "category": trial.category if phase.feedback_given == "full" else None,
            "pace": Pace(duration_ms=phase.feedback_duration_ms),
        }
        picture = partial(self._looks.picture, course.by_name[details["item"]]) if shows else None
        return Screen("feedback", "feedback.html", context, recurs=True, picture=picture)

    def _features(self) -> Screen:
        looks = self._looks
        # As drawn, whatever stands for 0: the page must not tell the counterbalancing.
        plain = [float(is_reversed) for is_reversed in looks.is_reversed]
        pairs = [
            [looks.draw([*plain[:d], x, *plain[d + 1 :]]) for x in (plain[d], 1 - plain[d])]
            for d in map(looks.features.index, self._design.features)
        ]
        return Screen("features", "features.html", {"pairs": pairs})


def _example_pace(phase: Phase) -> Pace:
    return Pace(fixation_ms=phase.fixation_ms, duration_ms=phase.stimulus_ms, gap_ms=phase.gap_ms)


def _example_cue(course: Course, turns: Sequence[Turn]) -> dict[str, Any]:
    return {
        "stage": course.name,
        "examples": [(turn.specimen.x, turn.category) for turn in turns],
        "items": [turn.specimen.name for turn in turns],
        "fixed_ms": course.phase.fixed_ms,
    }
