"""Turning a session's answers into rows, and storing them all or not at all."""

from functools import cache
from typing import Any

from sqlalchemy import Connection, Insert, Row, bindparam, insert, select, update

from categorylab.experiment_server import limits
from categorylab.experiment_server.errors import Refusal
from categorylab.experiment_server.sessions import exclusions, flow
from categorylab.experiment_server.sessions.messages import Response
from categorylab.experiment_server.sessions.trial_log import read_trials, trial_columns
from categorylab.experiment_server.storage.database import Database, compact_json
from categorylab.experiment_server.storage.tables import events, sessions, trials
from categorylab.experiment_server.tasks.base import Task, Trial

# The WHERE clause decides races: of two rival answers to a step, one changes no row.
_MOVE_ON = update(sessions).where(
    sessions.c.token_hash == bindparam("holder"), sessions.c.step == bindparam("from_step")
)
_ADD_TRIALS = insert(trials)
_ADD_EVENTS = insert(events)


@cache
def _move_on_and_add_trial() -> Insert:
    """Both in one PostgreSQL statement, which is atomic by itself and takes one round trip."""
    changed = ("step", "screen", "state", "n_trials", "last_feedback_ms", "last_seen_at")
    values = {name: bindparam(f"new_{name}", type_=sessions.c[name].type) for name in changed}
    moved = _MOVE_ON.values(values).returning(sessions.c.id).cte()
    row = select(*(bindparam(f"trial_{column.name}", type_=column.type) for column in trials.c))
    added = _ADD_TRIALS.from_select(trials.c.keys(), row.select_from(moved))
    return added.execution_options(preserve_rowcount=True)


class Recording:
    """A session's position, with the steps that are not yet stored."""

    def __init__(self, session: Row, task: Task) -> None:
        self.session = session
        self.task = task
        self.position = flow.position(task, session.state)
        self.step: int = session.step
        self._stored_step = self.step
        self._changes: dict[str, Any] = {
            "n_trials": session.n_trials,
            "last_feedback_ms": session.last_feedback_ms,
            "last_seen_at": session.last_seen_at,
        }
        self._trials: list[dict[str, Any]] = []
        self._events: list[dict[str, Any]] = []

    def take(self, response: Response, now: float) -> Trial | None:
        """Apply an answer to the current screen, and return the trial if it was one."""
        if self.step >= limits.SCREENS_A_SESSION:
            raise Refusal(422, "too-long", "This session has reached the limit on its length.")
        screen, changes = self.position.screen, self._changes
        outcome = flow.advance(self.task, self.position, response.answer, now)

        gap = now - changes["last_seen_at"]
        if gap > 60 * self.task.study.recruiting.lapse_minutes:
            self._log("returned", {"gap_s": round(gap, 1)}, now)
        for event in response.events:
            self._log(event.kind, event.detail, now)
        if response.feedback_ms is not None:
            changes["last_feedback_ms"] = response.feedback_ms
        answered = outcome.answered
        for trial in outcome.trials:
            self._add(trial, response if trial is answered else None, now)

        self.position = flow.position(self.task, outcome.state)
        if answered is None:
            detail: dict[str, Any] = {"screen": screen.name, "rt_ms": response.rt_ms}
            if screen.name == "demographics":
                changes["demographics"] = flow.demographics(response.answer)
            else:
                detail["answer"] = response.answer
            if screen.name == "checks":
                detail["passed"] = outcome.state["stage"] == "task"
            self._log("screen", detail, now)
        if outcome.ended_by:
            changes.update(status="finished", ended_by=outcome.ended_by, finished_at=now)
        changes["last_seen_at"] = now
        self.step += 1
        return answered

    def store(self, database: Database) -> bool:
        """Commit. False, with nothing written, if the session has moved on since it was read."""
        only_a_trial = len(self._trials) == 1 and not self._events and "status" not in self._changes
        if only_a_trial and not database.is_sqlite:
            values = {f"new_{name}": value for name, value in self._session_columns().items()}
            values |= {f"trial_{name}": value for name, value in self._trials[0].items()}
            with database.engine.connect() as connection:
                result = connection.execute(_move_on_and_add_trial(), values | self._guard())
                stored = result.rowcount == 1
        else:
            stored = database.write_together(self._write)
        if stored:
            self._stored_step, self._trials, self._events = self.step, [], []
        return stored

    def _guard(self) -> dict[str, Any]:
        return {"holder": self.session.token_hash, "from_step": self._stored_step}

    def _session_columns(self) -> dict[str, Any]:
        screen, state = self.position.screen.name, self.position.state
        return {"step": self.step, "screen": screen, "state": state, **self._changes}

    def _write(self, connection: Connection) -> bool:
        session = self.session
        if connection.execute(_MOVE_ON, self._session_columns() | self._guard()).rowcount == 0:
            return False
        if self._trials:
            connection.execute(_ADD_TRIALS, self._trials)
        if self._events:
            connection.execute(_ADD_EVENTS, self._events)
        if ended_by := self._changes.get("ended_by"):
            stored = read_trials(connection, session.id)
            verdicts = exclusions.judge(connection, session, self.task, stored, ended_by)
            judged = update(sessions).where(sessions.c.id == session.id)
            connection.execute(judged, exclusions.verdict_columns(verdicts))
        return True

    def _add(self, trial: Trial, response: Response | None, now: float) -> None:
        changes = self._changes
        changes["n_trials"] += 1
        self._trials.append(
            {
                "session_id": self.session.id,
                "trial": changes["n_trials"],
                "step": self.step,
                "answer": compact_json(response.answer) if response else None,
                "rt_ms": response.rt_ms if response else None,
                "rt_lost": None,
                "previous_feedback_ms": changes["last_feedback_ms"],
                "at": now,
                **trial_columns(trial),
            }
        )
        changes["last_feedback_ms"] = None

    def _log(self, kind: str, detail: dict[str, Any], now: float) -> None:
        self._events.append(
            {
                "session_id": self.session.id,
                "step": self.step,
                "kind": kind,
                "detail": detail,
                "at": now,
            }
        )
