"""Withdrawing. Only the browser that began a session can have its answers deleted at once.

From any other, the answers move to where no analysis, export or chart looks, and wait there for
the researcher, since knowing an ID is enough to take a session over.
"""

import time

from sqlalchemy import Connection, delete, insert, select, update

from categorylab.experiment_server.storage.tables import events, sessions, trials, withdrawals

# The session itself stays, so that the person cannot start afresh and can still be paid.
_EMPTIED = {
    "status": "withdrawn",
    "screen": "withdrawn",
    "state": {},
    "n_trials": 0,
    "last_feedback_ms": None,
    "last_timing": None,
    "ended_by": None,
    "verdicts": None,
    "passed": False,
    "override": None,
    "override_reason": None,
    "demographics": None,
}


def withdraw(connection: Connection, session_id: int, *, for_good: bool) -> None:
    own = select(sessions).filter_by(id=session_id)
    # The lock comes first, so that an answer that is being stored at this moment goes too.
    session = connection.execute(own.with_for_update()).mappings().one()
    if for_good:
        delete_held(connection, session_id)
    elif session["status"] != "withdrawn":
        held: dict[str, object] = {"session": {key: session[key] for key in ("step", *_EMPTIED)}}
        for table in (trials, events):
            query = select(table).filter_by(session_id=session_id).order_by(*table.primary_key)
            held[table.name] = list(map(dict, connection.execute(query).mappings()))
        new = {"session_id": session_id, "held": held, "at": time.time()}
        connection.execute(insert(withdrawals), new)
    emptied = _EMPTIED | {"step": session["step"] + 1}
    connection.execute(update(sessions).filter_by(id=session_id).values(emptied))
    for table in (trials, events):
        connection.execute(delete(table).filter_by(session_id=session_id))


def is_held(connection: Connection, session_id: int) -> bool:
    return bool(connection.scalar(select(withdrawals.c.at).filter_by(session_id=session_id)))


def delete_held(connection: Connection, session_id: int) -> bool:
    """False if no answers were waiting."""
    return bool(connection.execute(delete(withdrawals).filter_by(session_id=session_id)).rowcount)


def restore_held(connection: Connection, session_id: int) -> bool:
    """Put the session back as it was. False if no answers were waiting."""
    taken = delete(withdrawals).filter_by(session_id=session_id).returning(withdrawals.c.held)
    if (held := connection.scalar(taken)) is None:
        return False
    connection.execute(update(sessions).filter_by(id=session_id).values(held["session"]))
    for table in (trials, events):
        # SQLite may have given an event's number to another since.
        if rows := [{k: v for k, v in row.items() if k != "id"} for row in held[table.name]]:
            connection.execute(insert(table), rows)
    return True
