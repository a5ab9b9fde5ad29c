"""The order of a session's screens, around its task. Pure: no clock and no database.

instructions <-> checks -> the task -> demographics -> debrief -> done
"""

from typing import NamedTuple

from categorylab.experiment_server import limits
from categorylab.experiment_server.errors import Refusal
from categorylab.experiment_server.tasks.base import Answer, Outcome, Screen, State, Task

GENDERS = ("woman", "man", "other", "unsaid")
OLDEST = 120


class Position(NamedTuple):
    """A state, with the screen that it shows."""

    state: State
    screen: Screen


def position(task: Task, state: State) -> Position:
    return Position(state, _screen(task, state))


def first_position(task: Task) -> Position:
    return position(task, {"stage": "instructions", "attempts": 0})


def _screen(task: Task, state: State) -> Screen:
    stage, text = state["stage"], task.study.text
    if stage == "task":
        return task.screen(state["task"])
    if stage == "instructions":
        notice = text["checks_failed"] if state["attempts"] else ""
        passages = [text[key] for key in task.instructions()]
        return Screen(stage, "page.html", {"notice": notice, "passages": passages})
    if stage == "checks":
        fields = {
            f"q{number}": [str(option + 1) for option in range(len(check.options))]
            for number, check in enumerate(task.study.checks, 1)
        }
        return Screen(stage, "checks.html", {}, fields, {"answer": _right_answers(task)})
    if stage == "demographics":
        return Screen(stage, "demographics.html", {"genders": GENDERS})
    if stage == "debrief":
        return Screen(stage, "page.html", {"passages": [text["debrief"]], "button": "finish"})
    return Screen("done", "ending.html")


def advance(task: Task, current: Position, answer: Answer, now: float) -> Outcome:
    """The result of an answer to the current screen, or a refusal if it does not fit."""
    state, stage = current.state, current.state["stage"]
    if stage == "demographics":
        demographics(answer)
        return Outcome({"stage": "debrief"})
    _check_fields(current.screen, answer)
    if stage == "task":
        outcome = task.advance(state["task"], answer, now)
        if outcome.ended_by is None:
            following = {"stage": "task", "task": outcome.state}
        else:
            following = {"stage": "demographics" if task.study.demographics else "debrief"}
        return Outcome(following, outcome.trials, outcome.ended_by)
    if stage == "instructions" and task.study.checks:
        return Outcome(state | {"stage": "checks"})
    if stage == "checks" and answer != _right_answers(task):
        return Outcome({"stage": "instructions", "attempts": state["attempts"] + 1})
    if stage in ("instructions", "checks"):
        return Outcome({"stage": "task", "task": task.start(now)})
    if stage == "debrief":
        return Outcome({"stage": "done"})
    raise Refusal(409, "out-of-order", "This session is over; it takes no more answers.")


def demographics(answer: Answer) -> dict[str, int | str | None]:
    """The demographics form's answers, checked; each may be empty."""
    age, gender, comments = (answer.get(name, "").strip() for name in ("age", "gender", "comments"))
    if set(answer) - {"age", "gender", "comments"}:
        raise Refusal(422, "bad-answer", "This screen takes only age, gender and comments.")
    if age and not (age.isdecimal() and len(age) <= 3 and 1 <= int(age) <= OLDEST):
        raise Refusal(422, "bad-answer", f"age must be a whole number from 1 to {OLDEST}.")
    if gender and gender not in GENDERS:
        raise Refusal(422, "bad-answer", f"gender must be one of {', '.join(GENDERS)}.")
    if len(comments) > limits.FREE_TEXT_LENGTH:
        raise Refusal(422, "bad-answer", f"comments may be {limits.FREE_TEXT_LENGTH} long at most.")
    return {
        "age": int(age) if age else None,
        "gender": gender or None,
        "comments": comments or None,
    }


def _right_answers(task: Task) -> dict[str, str]:
    return {f"q{number}": str(check.correct) for number, check in enumerate(task.study.checks, 1)}


def _check_fields(screen: Screen, answer: Answer) -> None:
    if answer.keys() != screen.fields.keys():
        expected = ", ".join(screen.fields) or "none"
        raise Refusal(422, "bad-answer", f"The fields that this screen takes are: {expected}.")
    for name, allowed in screen.fields.items():
        if answer[name] not in allowed:
            raise Refusal(422, "bad-answer", f"{name} must be one of {', '.join(allowed)}.")
