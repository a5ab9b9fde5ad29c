"""The rules of a session under way: each step is answered once, in order, and then stays."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from sqlalchemy import Connection, Row, bindparam, select

from categorylab.experiment_server.catalogue.versions import Catalogue, task_for
from categorylab.experiment_server.errors import Refusal
from categorylab.experiment_server.sessions import endings, flow, withdrawal
from categorylab.experiment_server.sessions.messages import Message, Reply, Response
from categorylab.experiment_server.sessions.recording import Recording
from categorylab.experiment_server.sessions.trial_log import trial_from_row
from categorylab.experiment_server.storage.tables import events, sessions, trials
from categorylab.experiment_server.tasks.base import Task, Trial

BY_TOKEN = select(sessions).where(sessions.c.token_hash == bindparam("token_hash"))
_MOST_RECENT = 5_000


class Sessions:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.database = catalogue.database
        # Spares the next trial a read. Never trusted: storing from a stale one changes no row.
        self._recent: dict[tuple[str, str, int], Recording] = {}

    def respond(self, name: str, response: Response) -> Reply:
        """Store an answer, and only then say what comes next."""
        if remembered := self._recent.pop((name, response.token, response.step), None):
            # Only what is stored may refuse an answer.
            with suppress(Refusal):
                return self._record(name, remembered, response)
        session = self.find(name, response)
        if response.step != session.step or session.status == "withdrawn":
            return self._repeat(session, response)
        return self._record(name, Recording(session, self._task(session)), response)

    def _record(self, name: str, recording: Recording, response: Response) -> Reply:
        trial = recording.take(response, time.time())
        if not recording.store(self.database):
            return self._repeat(self.find(name, response), response)
        reply = self._reply(recording, trial)
        if recording.position.state["stage"] == "task":
            if len(self._recent) >= _MOST_RECENT:
                self._recent.clear()
            self._recent[name, response.token, recording.step] = recording
        return reply

    @contextmanager
    def in_one_go(self, name: str, who: Message) -> Iterator[Recording]:
        """For many answers, by the same rules but in one transaction."""
        session = self.find(name, who)
        recording = Recording(session, self._task(session))
        yield recording
        recording.store(self.database)

    def current(self, session: Row) -> Reply:
        """Where a session stands."""
        task = self._task(session)
        if session.status == "withdrawn":
            with self.database.read() as connection:
                is_held = withdrawal.is_held(connection, session.id)
            passage = "withdrawn_elsewhere" if is_held else "withdrawn"
            screen = endings.of_session(self.catalogue, session, "withdrawn", passage, "withdrew")
            return Reply(task.study, screen, session.kind, session.step, task)
        return self._reply(Recording(session, task), None)

    def find(self, name: str, who: Message) -> Row:
        with self.database.engine.connect() as connection:
            session = connection.execute(BY_TOKEN, {"token_hash": who.token_hash}).first()
        if session is None or session.study != name:
            raise Refusal(404, "unknown-session", "No session of this study has this token.")
        return session

    def _task(self, session: Row) -> Task:
        return task_for(self.catalogue.by_id(session.version_id), session.condition, session.seed)

    def _reply(self, recording: Recording, trial: Trial | None) -> Reply:
        session, task, screen = recording.session, recording.task, recording.position.screen
        if screen.name == "done":
            screen = endings.of_session(self.catalogue, session, "done", "completed", "completed")
            screen = replace(screen, cue={"passed": session.passed})
        elif (name := screen.name) == flow.FAILED:
            screen = endings.of_session(self.catalogue, session, name, name, name)
        reply = Reply(task.study, screen, session.kind, recording.step, task)
        reply.may_skip = recording.may_skip
        return reply.add_feedback(trial)

    def _repeat(self, session: Row, response: Response) -> Reply:
        """A repeated request gets its first feedback again, and the screen that is now due."""
        with self.database.read() as connection:
            same, trial = _first_answer(connection, session.id, response)
        if response.step >= session.step or not same:
            raise Refusal(
                409, "out-of-order", f"This session is at step {session.step}; nothing was changed."
            )
        return self.current(session).add_feedback(trial)


def _first_answer(
    connection: Connection, session_id: int, response: Response
) -> tuple[bool, Trial | None]:
    """Whether this step was answered in the same way before, and its trial if it was one."""
    step = {"session_id": session_id, "step": response.step}
    query = select(trials).filter_by(**step).where(trials.c.answer.is_not(None))
    if row := connection.execute(query).first():
        return json.loads(row.answer) == response.answer, trial_from_row(row)
    detail = connection.scalar(select(events.c.detail).filter_by(**step, kind="screen"))
    return detail is not None and detail.get("answer", response.answer) == response.answer, None
