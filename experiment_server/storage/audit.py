"""The audit trail: what the researcher changed, when and why. It names no recruiter ID."""

import time

from sqlalchemy import Connection, insert, select

from categorylab.experiment_server.storage.paging import Page, page_of
from categorylab.experiment_server.storage.tables import audit, sessions


def record(
    connection: Connection, study: str, action: str, detail: str = "", session_id: int | None = None
) -> None:
    """Call this in the transaction that makes the change."""
    entry = {"study": study, "session_id": session_id, "action": action, "detail": detail}
    connection.execute(insert(audit), entry | {"at": time.time()})


def entries(connection: Connection, study: str, page: int, session_id: int | None = None) -> Page:
    """Newest first."""
    query = (
        select(audit, sessions.c.kind)
        .outerjoin(sessions)
        .where(audit.c.study == study)
        .order_by(audit.c.id.desc())
    )
    if session_id is not None:
        query = query.where(audit.c.session_id == session_id)
    return page_of(connection, query, page)
