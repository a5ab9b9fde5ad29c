"""The order of a session's screens, around its task. Pure: no clock and no database.

instructions -> story -> checks -> the task -> questions -> demographics -> debrief -> done
A study may lack any of story, checks, questions and demographics. A failed check leads back to the
instructions, or after the last attempt to the ending `failed_checks`.
"""

from typing import Any, NamedTuple

from categorylab.experiment_server.errors import Refusal
from categorylab.experiment_server.sessions import questions
from categorylab.experiment_server.tasks.base import Answer, Outcome, Screen, State, Task

# What a preview may skip to after the task's own stages.
END = "end"
FAILED = "failed_checks"


class Position(NamedTuple):
    """A state, with the screen that it shows."""

    state: State
    screen: Screen


def position(task: Task, state: State) -> Position:
    if state["stage"] == "task":
        return Position(state, task.screen(state["task"]))
    return Position(state, _screen(task, state))


def first_position(task: Task) -> Position:
    return position(task, {"stage": "instructions", "attempts": 0})


def _screen(task: Task, state: State) -> Screen:
    stage, text = state["stage"], task.study.text
    if stage == "instructions":
        notice = text["checks_failed"] if state["attempts"] else ""
        passages = [text[key] for key in task.instructions()]
        return Screen(stage, "page.html", {"notice": notice, "passages": passages})
    if stage == "story":
        return Screen(stage, "page.html", {"passages": [task.condition.story]})
    if stage == "checks":
        fields = {
            f"q{number}": [str(option + 1) for option in range(len(check.options))]
            for number, check in enumerate(task.study.checks, 1)
        }
        passages = [text[key] for key in task.instructions()]
        passages += [task.condition.story] if _has_story_page(task) else []
        context = {"passages": passages, "attempts_left": _attempts_left(task, state)}
        return Screen(stage, "checks.html", context, fields, {"answer": _right_answers(task)})
    # The first screen after the task says why it ended, and what it earned.
    news: dict[str, Any] = {key: state.get(key) for key in ("ended_by", "bonus_cents")}
    if stage == "questions":
        asked = task.study.questions
        ready = {q.name: q.values[0] if q.values else "simulated" for q in asked if q.required}
        return Screen(stage, "questions.html", news, cue={"answer": ready})
    if stage == "demographics":
        return Screen(stage, "demographics.html", news | {"genders": questions.GENDERS})
    if stage == "debrief":
        page = {"passages": [text["debrief"]], "button": "finish"}
        return Screen(stage, "page.html", news | page)
    return Screen(stage, "ending.html")


def advance(task: Task, current: Position, answer: Answer, now: float) -> Outcome:
    """The result of an answer to the current screen, or a refusal if it does not fit."""
    state, stage = current.state, current.state["stage"]
    if stage == "task":
        _check_fields(current.screen, answer)
        outcome = task.advance(state["task"], answer, now)
        if outcome.ended_by is None:
            following: State = {"stage": "task", "task": outcome.state}
        else:
            news = {"ended_by": outcome.ended_by, "bonus_cents": outcome.bonus_cents}
            following = _after(task, "task", now) | news
        return Outcome(following, outcome.trials, outcome.ended_by, outcome.bonus_cents)
    if stage in ("done", FAILED):
        raise Refusal(409, "out-of-order", "This session is over; it takes no more answers.")
    if about_them(task, stage, answer) is None:
        _check_fields(current.screen, answer)
    if stage == "checks" and answer != _right_answers(task):
        left = _attempts_left(task, state) - 1
        again = {"stage": "instructions", "attempts": state["attempts"] + 1, "attempts_left": left}
        return Outcome(again if left else {"stage": FAILED})
    following = _after(task, stage, now)
    return Outcome(state | following if following["stage"] in ("story", "checks") else following)


def skip(task: Task, stage: str, now: float) -> Outcome:
    """For previews: on or back to the start of one of the task's stages, or to its end."""
    if stage in [one.name for one in task.stages()]:
        return Outcome({"stage": "task", "task": task.start_at(stage, now)})
    if stage == END:
        return Outcome(_after(task, "task", now))
    raise Refusal(422, "bad-answer", "This study has no such phase.")


def about_them(task: Task, stage: str, answer: Answer) -> questions.Answers | None:
    """A closing form's answers, checked; None for any other screen."""
    if stage == "questions":
        return questions.closing(task.study.questions, answer)
    return questions.demographics(answer) if stage == "demographics" else None


def _after(task: Task, stage: str, now: float) -> State:
    is_there = {
        "instructions": True,
        "story": _has_story_page(task),
        "checks": task.study.checks,
        "task": True,
        "questions": task.study.questions,
        "demographics": task.study.demographics,
        "debrief": True,
        "done": True,
    }
    later = list(is_there)[list(is_there).index(stage) + 1 :]
    following = next(filter(is_there.get, later))
    return {"stage": following} | ({"task": task.start(now)} if following == "task" else {})


def _has_story_page(task: Task) -> bool:
    return bool(task.condition.story) and not task.tells_story


def _attempts_left(task: Task, state: State) -> int:
    return int(state.get("attempts_left", task.study.check_attempts))


def _right_answers(task: Task) -> dict[str, str]:
    return {f"q{number}": str(check.correct) for number, check in enumerate(task.study.checks, 1)}


def _check_fields(screen: Screen, answer: Answer) -> None:
    if answer.keys() != screen.fields.keys():
        if screen.may_time_out and not answer:
            return
        expected = ", ".join(screen.fields) or "none"
        raise Refusal(422, "bad-answer", f"The fields that this screen takes are: {expected}.")
    for name, allowed in screen.fields.items():
        if answer[name] not in allowed:
            raise Refusal(422, "bad-answer", f"{name} must be one of {', '.join(allowed)}.")
