"""Turning a session's answers into rows, and storing them all or not at all."""

import json
from functools import cache
from typing import Any

from sqlalchemy import (
    Connection,
    Double,
    Insert,
    Row,
    Select,
    bindparam,
    case,
    cast,
    exists,
    insert,
    literal_column,
    null,
    select,
    update,
)

from categorylab.experiment_server import limits
from categorylab.experiment_server.errors import Refusal
from categorylab.experiment_server.sessions import events as browser_events
from categorylab.experiment_server.sessions import exclusions, flow
from categorylab.experiment_server.sessions.messages import Response
from categorylab.experiment_server.sessions.trial_log import read_trials, trial_columns
from categorylab.experiment_server.storage.database import Database, compact_json
from categorylab.experiment_server.storage.tables import FAILED_CHECKS, events, sessions, trials
from categorylab.experiment_server.tasks.base import Outcome, Task, Trial
from categorylab.experiment_server.tasks.timing import AFTER, DURING

# The WHERE clause decides races: of two rival answers to a step, one changes no row.
_MOVE_ON = update(sessions).where(
    sessions.c.token_hash == bindparam("holder"), sessions.c.step == bindparam("from_step")
)
_ADD_TRIALS = insert(trials)
# The session's columns that any trial changes, besides its position.
_RUNNING = ("n_trials", "last_feedback_ms", "last_timing", "last_seen_at")


def _trial_row() -> Select:
    """A trial as it is stored. If its step was resumed, the stimulus may have been seen before.

    The database decides that, since another tab or server process may have resumed it.
    """
    row: dict[str, Any] = {c.name: bindparam(f"trial_{c.name}", type_=c.type) for c in trials.c}
    was_resumed = row["answer"].is_not(None) & exists().where(
        events.c.session_id == row["session_id"],
        events.c.step == row["step"],
        events.c.kind == literal_column("'resumed'"),
    )
    row["rt_ms"] = case((was_resumed, null()), else_=cast(row["rt_ms"], Double))
    row["rt_lost"] = case((was_resumed, literal_column("'reloaded'")), else_=row["rt_lost"])
    return select(*row.values())


_ADD_SHOWN_TRIALS = _ADD_TRIALS.from_select(trials.c.keys(), _trial_row())


@cache
def _move_on_and_add_trial() -> Insert:
    """Both in one PostgreSQL statement, which is atomic by itself and takes one round trip."""
    changed = ("step", "screen", "state", *_RUNNING)
    values = {name: bindparam(f"new_{name}", type_=sessions.c[name].type) for name in changed}
    moved = _MOVE_ON.values(values).returning(sessions.c.id).cte()
    added = _ADD_TRIALS.from_select(trials.c.keys(), _trial_row().select_from(moved))
    return added.execution_options(preserve_rowcount=True)


def _as_trial(row: dict[str, Any]) -> dict[str, Any]:
    return {f"trial_{name}": value for name, value in row.items()}


class Recording:
    """A session's position, with the steps that are not yet stored."""

    def __init__(self, session: Row, task: Task) -> None:
        self.session = session
        self.task = task
        self.position = flow.position(task, session.state)
        self.step: int = session.step
        # A recruiter's own preview needs no key of ours, so anyone can open one.
        self.may_skip = session.kind == "preview" and session.recruiter == "plain"
        self._session_id: int = session.id
        self._stored_step = self.step
        self._changes: dict[str, Any] = {name: getattr(session, name) for name in _RUNNING}
        self._trials: list[dict[str, Any]] = []
        self._taken: list[Trial] = []  # the same trials, as the rules see them
        self._events: list[dict[str, Any]] = []

    def take(self, response: Response, now: float) -> Trial | None:
        """Apply an answer to the current screen, and return the trial if it was one."""
        if self.step >= limits.SCREENS_A_SESSION:
            raise Refusal(422, "too-long", "This session has reached the limit on its length.")
        (state, screen), changes = self.position, self._changes
        outcome = self._outcome(response, now)

        gap = now - changes["last_seen_at"]
        if gap > 60 * self.task.study.recruiting.lapse_minutes:
            self._log("returned", {"gap_s": round(gap, 1)}, now)
        if response.events:
            self._events += browser_events.rows(self._session_id, self.step, response.events, now)
        if response.feedback_ms is not None:
            changes["last_feedback_ms"] = response.feedback_ms
        during = self._note_timing(response.timing) if response.timing else {}
        answered = outcome.answered
        for trial in outcome.trials:
            self._add(trial, response if trial is answered else None, during, now)

        self.position = flow.position(self.task, outcome.state)
        if answered is None:
            detail: dict[str, Any] = {"screen": screen.name, "rt_ms": response.rt_ms}
            if response.rt_lost:
                detail |= {"rt_ms": None, "rt_lost": response.rt_lost}
            if response.skip_to:
                detail["skipped_to"] = response.skip_to
            elif (told := flow.about_them(self.task, state["stage"], response.answer)) is None:
                detail["answer"] = response.answer
            else:
                earlier = changes.get("demographics") or self.session.demographics or {}
                changes["demographics"] = earlier | told
            if screen.name == "checks":
                detail["passed"] = outcome.state["stage"] == "task"
            self._log("screen", detail, now)
        if outcome.state["stage"] == flow.FAILED:
            changes["status"] = FAILED_CHECKS
        elif state["stage"] == flow.FAILED:  # a preview skips on
            changes["status"] = "active"
        if outcome.ended_by:
            changes.update(status="finished", ended_by=outcome.ended_by, finished_at=now)
            changes["bonus_cents"] = outcome.bonus_cents
        changes["last_seen_at"] = now
        self.step += 1
        return answered

    def store(self, database: Database) -> bool:
        """Commit. False, with nothing written, if the session has moved on since it was read."""
        only_a_trial = len(self._trials) == 1 and not self._events and "status" not in self._changes
        if only_a_trial and not database.is_sqlite:
            values = {f"new_{name}": value for name, value in self._session_columns().items()}
            values |= _as_trial(self._trials[0])
            with database.engine.connect() as connection:
                result = connection.execute(_move_on_and_add_trial(), values | self._guard())
                stored = result.rowcount == 1
        else:
            stored = database.write_together(self._write)
        if stored:
            self._stored_step, self._trials, self._taken, self._events = self.step, [], [], []
        return stored

    def _outcome(self, response: Response, now: float) -> Outcome:
        if response.skip_to is None:
            return flow.advance(self.task, self.position, response.answer, now)
        if not self.may_skip:
            raise Refusal(403, "no-preview", "Only a preview can skip.")
        return flow.skip(self.task, response.skip_to, now)

    def _guard(self) -> dict[str, Any]:
        return {"holder": self.session.token_hash, "from_step": self._stored_step}

    def _session_columns(self) -> dict[str, Any]:
        screen, state = self.position.screen.name, self.position.state
        return {"step": self.step, "screen": screen, "state": state, **self._changes}

    def _write(self, connection: Connection) -> bool:
        session = self.session
        if connection.execute(_MOVE_ON, self._session_columns() | self._guard()).rowcount == 0:
            return False
        # Only the step that was stored can have been on someone's screen.
        if shown := [_as_trial(row) for row in self._trials if row["step"] == self._stored_step]:
            connection.execute(_ADD_SHOWN_TRIALS, shown)
        if later := self._trials[len(shown) :]:
            connection.execute(_ADD_TRIALS, later)
        browser_events.add(connection, self._events)
        if ended_by := self._changes.get("ended_by"):
            has_all = len(self._taken) == self._changes["n_trials"]
            stored = self._taken if has_all else read_trials(connection, session.id)
            verdicts = exclusions.judge(connection, session, self.task, stored, ended_by)
            judged = update(sessions).where(sessions.c.id == session.id)
            connection.execute(judged, exclusions.verdict_columns(verdicts))
        return True

    def _note_timing(self, timing: dict[str, float]) -> dict[str, float]:
        """Keep what followed the last trial for the next row, and return what is of this step."""
        if after := {name: ms for name, ms in timing.items() if name in AFTER}:
            self._changes["last_timing"] = compact_json(after)
        return {name: ms for name, ms in timing.items() if name in DURING}

    def _add(self, trial: Trial, response: Response | None, during: dict, now: float) -> None:
        changes = self._changes
        changes["n_trials"] += 1
        timing = changes["last_timing"]
        if during:
            timing = compact_json(json.loads(timing) | during if timing else during)
        lost: str | None = response.rt_lost if response else None
        if response and self.position.screen.may_time_out and not response.answer:
            lost = "timed-out"
        self._trials.append(
            {
                "session_id": self._session_id,
                "trial": changes["n_trials"],
                "step": self.step,
                "answer": compact_json(response.answer) if response else None,
                "rt_ms": response.rt_ms if response and not lost else None,
                "rt_lost": lost,
                "previous_feedback_ms": changes["last_feedback_ms"],
                "timing": timing,
                "at": now,
                **trial_columns(trial),
            }
        )
        trial.rt_ms, trial.away_ms = self._trials[-1]["rt_ms"], during.get("away_ms", 0)
        self._taken.append(trial)
        changes["last_feedback_ms"] = changes["last_timing"] = None

    def _log(self, kind: str, detail: dict[str, Any], now: float) -> None:
        row = {"session_id": self._session_id, "step": self.step, "kind": kind, "detail": detail}
        self._events.append(row | {"at": now, "key": None})
