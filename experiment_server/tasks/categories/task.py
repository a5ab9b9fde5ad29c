"""One participant's way through the phases of a `categories` study."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from categorylab.analysis.criterion import Record
from categorylab.experiment_server.study.texts import fill
from categorylab.experiment_server.tasks.base import (
    Answer,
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
from categorylab.experiment_server.tasks.categories.appearance import Appearance
from categorylab.experiment_server.tasks.categories.columns import COLUMNS, OF_STAGE
from categorylab.experiment_server.tasks.categories.rules import RULES, verdicts
from categorylab.experiment_server.tasks.categories.screens import Screens
from categorylab.experiment_server.tasks.categories.settings import LETTERS, Counterbalance
from categorylab.experiment_server.tasks.categories.specimens import Turn, specimens
from categorylab.experiment_server.tasks.categories.stages import Course
from categorylab.experiment_server.tasks.categories.study import CategoriesStudy
from categorylab.experiment_server.tasks.responses import RATINGS

# After this many time-outs in a row the task waits, or it would run to its end for nobody.
TIME_OUTS_TO_WAIT = 5
_BONUS_KEYS = ("per_correct", "per_criterion", "cap")


def _placeholder_names(n_labels: int, has_bonus: bool) -> list[str]:
    return [
        *(f"{what}_{letter}" for what in ("label", "key") for letter in LETTERS[:n_labels].lower()),
        *("labels", "keys", "n_categories", "n_trials"),
        *(f"bonus_{key}" for key in _BONUS_KEYS if has_bonus),
    ]


class CategoriesTask(Task):
    """The state: the `lengths` of the phases that are over and why the `last` of them ended; of the
    current one, the trials `done`, the `pages` due before the next, the criterion's `record` and
    when it `began`; what is `earned`, the `time_outs` in a row, and if a catch trial was `passed`.
    """

    study_type = CategoriesStudy
    folder = Path(__file__).parent
    columns = COLUMNS
    stage_columns = OF_STAGE
    rules = RULES
    placeholder_names = _placeholder_names(len(LETTERS), has_bonus=True)
    study: CategoriesStudy

    @cached_property
    def appearance(self) -> Appearance:
        return Appearance(self, self.study, self.study.design.counterbalance)

    @cached_property
    def courses(self) -> list[Course]:
        return [Course(self, self.study.design, name) for name in self.study.design.running]

    @cached_property
    def screens(self) -> Screens:
        return Screens(self, self.appearance)

    def course(self, stage: str) -> Course:
        return next(course for course in self.courses if course.name == stage)

    @classmethod
    def placeholders_in(cls, study: Any) -> Collection[str]:
        return _placeholder_names(len(study.design.labels), bool(study.design.bonus))

    def placeholders(self) -> Mapping[str, Any]:
        labels, keys = self.appearance.labels, self._keys
        values: dict[str, Any] = {
            **{f"label_{category.lower()}": label for category, label in labels.items()},
            **{f"key_{category.lower()}": keys[category].upper() for category in labels},
            "labels": ", ".join(labels[c] for c in self.appearance.buttons if c in labels),
            "keys": ", ".join(self.study.design.response_keys).upper(),
            "n_categories": len(labels),
            "n_trials": sum(course.n_trials for course in self.courses),
        }
        if bonus := self.study.design.bonus:
            for key in _BONUS_KEYS:
                values[f"bonus_{key}"] = self.money(round(100 * getattr(bonus, key), 6))
        return values

    def instructions(self) -> Sequence[str]:
        bonus = self.study.design.bonus
        paid = [key for key in _BONUS_KEYS if getattr(bonus, key, None)]
        return ["instructions", *(f"bonus_{key}" for key in paid)]

    def summary(self, ended_by: str | None) -> Mapping[str, Any]:
        looks = self.appearance
        flipped = (f"x{d}" for d, is_reversed in enumerate(looks.is_reversed, 1) if is_reversed)
        return {
            "labels": " | ".join(looks.labels.values()),
            "keys": " ".join(self._keys[category] for category in self.study.design.categories),
            "features": " ".join(looks.features) or None,
            "reversed_features": " ".join(flipped) or None,
        }

    def stages(self) -> Sequence[Stage]:
        return [course.outline() for course in self.courses]

    def exhibits(self) -> Iterator[Exhibit]:
        plain = Counterbalance(labels=False, keys=False, features=False, ends=False)
        looks = Appearance(self, self.study, plain)
        for group, items in self.study.design.items.items():
            for item in items:
                for one in specimens(self, item):
                    yield Exhibit(one.name, group, item.chances, one.x, looks.picture(one))

    def images(self) -> Collection[str]:
        design = self.study.design
        shown = (item for phase in design.running.values() for item in design.items_of(phase))
        return sorted({self.study.images[item.image] for item in shown if item.image})

    def money(self, cents: float) -> str:
        currency = getattr(self.study.design.bonus, "currency", "")
        return fill(
            self.study.text["money"], {"currency": currency, "amount": super().money(cents)}
        )

    def plan(self, stage: str) -> Iterator[Lesson]:
        course = self.course(stage)
        phase = course.phase
        teaches = phase.kind == "study" or phase.feedback_given
        turns = map(course.turn, range(course.n_trials))
        return (Lesson(one.x, category if teaches else None, one.name) for one, category in turns)

    def start(self, now: float) -> State:
        return self.start_at(self.courses[0].name, now)

    def start_at(self, stage: str, now: float) -> State:
        skipped = self.courses[: self.courses.index(self.course(stage))]
        state = self._beginning([course.n_trials for course in skipped], 0, None)
        if self.study.design.stimuli.introduce and not skipped:
            state["pages"].insert(0, "features")
        return state

    def screen(self, state: State) -> Screen:
        course = self.courses[len(state["lengths"])]
        if state["pages"]:
            earned = self._cents(state["earned"])
            return self.screens.page(
                state["pages"][0], course, state["done"], state["last"], earned
            )
        if course.phase.together:
            return self.screens.examples(course)
        turn = course.turn(state["done"])
        old = course.phase.response == "old-new" and self._is_old(turn.specimen.name, state)
        return self.screens.trial(course, turn, old)

    def advance(self, state: State, answer: Answer, now: float) -> Outcome:
        course, done = self.courses[len(state["lengths"])], state["done"]
        phase, state = course.phase, state.copy()
        if state["pages"]:
            page, *state["pages"] = state["pages"]
            if page == "catch":
                state["passed"] = answer == self.screens.catch(course, done).cue["answer"]
            if not done:
                state["began"] = now
            return Outcome(state)

        indices = range(course.n_trials) if phase.together else (done,)
        trials = [self._trial(course, index, answer) for index in indices]
        details: Any = trials[-1].details
        if phase.response == "old-new":
            details["old"] = self._is_old(details["item"], state)
            details["correct"] = details.get("said_old") == details["old"]
        if (passed := state.pop("passed", None)) is not None:
            details["catch_passed"] = passed
        done = state["done"] = done + len(trials)
        bonus = self.study.design.bonus if phase.bonus else None
        if bonus and details.get("correct"):
            state["earned"] += bonus.per_correct
        if course.criterion:
            record = course.criterion.after(state["record"], details["chose_most_likely"])
            state["record"] = list(record)

        ending = course.ending(done, state["record"], now - state["began"])
        if ending is None:
            state["time_outs"] = state["time_outs"] + 1 if details.get("timed_out") else 0
            if phase.break_every and done % phase.break_every == 0:
                state["pages"], state["time_outs"] = ["break"], 0
            elif state["time_outs"] >= TIME_OUTS_TO_WAIT:
                state["pages"], state["time_outs"] = ["waiting"], 0
            if done in course.catches:
                state["pages"] = [*state["pages"], "catch"]
            return Outcome(state, trials)

        details["stage_ended_by"] = ending
        if course.criterion:
            details["criterion_met"] = ending == "criterion"
            if ending == "criterion":
                details["criterion_window"] = course.criterion.window
                state["earned"] += bonus.per_criterion if bonus else 0
        why = ending if course.criterion else "completed"
        if course is self.courses[-1] or (phase.stop.required and ending != "criterion"):
            return Outcome(state, trials, why, self._cents(state["earned"]))
        return Outcome(self._beginning([*state["lengths"], done], state["earned"], why), trials)

    def feedback(self, trial: Trial) -> Screen | None:
        return self.screens.feedback(self.course(trial.details["stage"]), trial)

    def judge(self, trials: Sequence[Trial], ended_by: str) -> list[Verdict]:
        return list(verdicts(trials, self.study.exclusions))

    def _beginning(self, lengths: list[int], earned: float, last: str | None) -> State:
        return {
            "lengths": lengths,
            "done": 0,
            "pages": ["phase"],
            "record": list(Record()),
            "began": 0,
            "earned": earned,
            "time_outs": 0,
            "last": last,
        }

    def _trial(self, course: Course, index: int, answer: Answer) -> Trial:
        phase, turn = course.phase, course.turn(index)
        specimen, category = turn
        details: dict[str, Any] = {
            "stage": course.name,
            "block": index // course.block_trials + 1,
            "item": specimen.name,
        }
        trial = Trial(phase.kind, specimen.x, details=details)
        if category:
            details["right_answer"] = category
        if phase.kind == "study":
            trial.category = category
            return trial
        details["timed_out"] = not answer
        if len(specimen.likeliest) == 1 and phase.response != "old-new":
            details["most_likely"] = specimen.likeliest[0]
        if "confidence" in answer:
            details["confidence"] = self.screens.confidence[answer["confidence"]]
        if phase.response == "rating":
            trial.rating = RATINGS[answer["response"]] if answer else None
        else:
            self._choose(trial, course, turn, int(answer["response"]) if answer else None)
        # Being wrong names the category only where there is one other.
        if phase.feedback_given == "full" or (
            phase.feedback_given
            and (details["correct"] or (answer and len(self.appearance.buttons) == 2))
        ):
            trial.category = category
        return trial

    def _choose(self, trial: Trial, course: Course, turn: Turn, button: int | None) -> None:
        details: Any = trial.details
        is_old_new = course.phase.response == "old-new"
        if button:
            details["button"] = button
            trial.choice = self.screens.meanings(is_old_new)[button - 1]
        if is_old_new:
            if button:
                details["said_old"] = trial.choice == "A"
            if len(self.appearance.labels) > 1:
                trial.choice = None
        elif likeliest := turn.specimen.likeliest:
            details["correct"] = trial.choice == turn.category
            details["chose_most_likely"] = trial.choice in likeliest

    def _is_old(self, item: str, state: State) -> bool:
        over = zip(self.courses, state["lengths"], strict=False)
        return any(item in course.shown(length) for course, length in over)

    @cached_property
    def _keys(self) -> dict[str, str]:
        return dict(zip(self.appearance.buttons, self.study.design.response_keys, strict=True))

    def _cents(self, earned: float) -> int | None:
        if (bonus := self.study.design.bonus) is None:
            return None
        # Half a cent goes to the participant.
        return int(round(100 * min(earned, bonus.cap), 6) + 0.5)
