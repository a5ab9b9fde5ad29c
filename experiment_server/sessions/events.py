"""What happens around the study in a participant's browser. An event may be sent many times."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from categorylab.experiment_server import limits
from categorylab.experiment_server.errors import Refusal
from categorylab.experiment_server.sessions.messages import BrowserEvent, Events
from categorylab.experiment_server.storage.database import Database, insert_if_new
from categorylab.experiment_server.storage.tables import events, sessions


def record(database: Database, name: str, message: Events, now: float) -> None:
    # The lock keeps an event from outliving a withdrawal at the same moment.
    own = select(sessions.c.id, sessions.c.step, sessions.c.status).with_for_update(read=True)
    with database.write() as connection:
        session = connection.execute(
            own.filter_by(study=name, token_hash=message.token_hash)
        ).first()
        if session is None:
            raise Refusal(404, "unknown-session", "No session of this study has this token.")
        if session.status == "withdrawn":
            return
        stored = select(func.count()).where(events.c.session_id == session.id)
        if connection.execute(stored).scalar_one() >= limits.EVENTS_A_SESSION:
            raise Refusal(422, "too-long", "This session has reached the limit on its events.")
        add(connection, rows(session.id, session.step, message.events, now))


def rows(session_id: int, step: int, sent: Sequence[BrowserEvent], now: float) -> list[dict]:
    """An event is of the current `step`, unless it names an earlier one."""
    return [
        {
            "session_id": session_id,
            "step": step if event.step is None else min(event.step, step),
            "kind": event.kind,
            "detail": event.detail,
            "at": now,
            "key": event.key,
        }
        for event in sent
    ]


def add(connection: Connection, new: Sequence[dict]) -> None:
    if new:
        connection.execute(insert_if_new(connection, events), new)
