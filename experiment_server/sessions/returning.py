"""Finding the session of someone who comes back, and whether this browser may have it."""

import time

from sqlalchemy import Connection, Row, bindparam, insert, select, update

from categorylab.experiment_server.errors import Refusal
from categorylab.experiment_server.recruiting.recruiters import RECRUITERS, Visitor
from categorylab.experiment_server.storage.tables import FAILED_CHECKS, events, identities, sessions

_WITH_IDENTITY = select(sessions, identities.c.lower_id, identities.c.link_values).outerjoin(
    identities
)
_BY_TOKEN = _WITH_IDENTITY.where(sessions.c.token_hash == bindparam("token_hash"))
_BY_ID = _WITH_IDENTITY.where(
    *(identities.c[name] == bindparam(name) for name in ("study", "recruiter", "lower_id"))
)


def own_session(connection: Connection, name: str, visitor: Visitor, token_hash: str) -> Row | None:
    """The session of this browser or, failing that, of this recruiter ID."""
    held = connection.execute(_BY_TOKEN, {"token_hash": token_hash}).first()
    lower_id = visitor.recruiter_id and visitor.recruiter_id.lower()
    if held is not None:
        if held.study != name or (held.lower_id and lower_id and held.lower_id != lower_id):
            raise Refusal(409, "token-in-use", "This token belongs to another session.")
        return held
    if lower_id is None:
        return None
    named = {"study": name, "recruiter": visitor.recruiter, "lower_id": lower_id}
    return connection.execute(_BY_ID, named).first()


def obstacle(session: Row, visitor: Visitor, token_hash: str) -> str | None:
    """An ID alone takes over only a task under way, and only where the recruiter offers no more."""
    if token_hash in (session.token_hash, session.first_token_hash):
        return None
    if session.status == FAILED_CHECKS:  # there is nothing to take over, and no code that pays
        return None
    key = RECRUITERS[session.recruiter].submission or ""
    finished = session.finished_at is not None
    if submission := (session.link_values or {}).get(key):
        if submission.lower() == visitor.link_values.get(key, "").lower():
            return None
    elif not finished:
        return None
    return "already_done" if finished else "already_started"


def resume(connection: Connection, session: Row, visitor: Visitor, token_hash: str) -> bool:
    """Hand the session to this browser. False if it finished after `obstacle` was asked."""
    finished = sessions.c.finished_at.is_not(None)
    as_seen = update(sessions).where(
        sessions.c.id == session.id, finished if session.finished_at else ~finished
    )
    if not connection.execute(as_seen.values(token_hash=token_hash)).rowcount:
        return False
    if session.status == "active":
        now = time.time()
        detail = {
            "gap_s": round(now - session.last_seen_at, 1),
            "new_browser": session.token_hash != token_hash,
        }
        event = {"session_id": session.id, "step": session.step, "kind": "resumed", "at": now}
        connection.execute(insert(events), event | {"detail": detail})
        # After a time-out the recruiter sends them under a new submission, which is the one to pay.
        if session.lower_id and visitor.link_values:
            latest = session.link_values | visitor.link_values
            own = update(identities).filter_by(session_id=session.id)
            connection.execute(own.values(link_values=latest))
    return True
