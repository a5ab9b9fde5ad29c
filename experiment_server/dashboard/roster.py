"""Finding sessions, and everything that is stored about one."""

import re
from contextlib import suppress

from sqlalchemy import ColumnElement, Connection, Row, Select, case, false, func, select

from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.dashboard.monitoring import Watched
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.recruiting.recruiters import Visitor
from categorylab.experiment_server.sessions.endings import shown_code
from categorylab.experiment_server.storage.paging import Page, page_of
from categorylab.experiment_server.storage.tables import (
    events,
    identities,
    sessions,
    study_versions,
    trials,
    withdrawals,
)
from categorylab.experiment_server.study.settings import Recruiting

PARTICIPANT = re.compile(r"(p|sim|preview)([0-9]{1,9})", re.IGNORECASE)
_KINDS = {"p": "real", "sim": "simulated", "preview": "preview"}
# Sessions that ended before the code was stored can be found only by their own.
_CODE_SHOWN = func.upper(
    func.coalesce(sessions.c.shown_code, case((sessions.c.screen == "done", sessions.c.code)))
)


def is_named(participant: str) -> ColumnElement[bool]:
    """Whether a session is the one that has this public name, such as p00012."""
    if not (match := PARTICIPANT.fullmatch(participant)):
        return false()
    return (sessions.c.id == int(match[2])) & (sessions.c.kind == _KINDS[match[1].lower()])


def listing(
    connection: Connection,
    watched: Watched,
    page: int,
    *,
    search: str = "",
    standing: str = "",
    condition: str = "",
) -> Page:
    """Newest first. `search` is a participant's name, their code, or part of a recruiter ID."""
    query = _described(watched).where(watched.members).order_by(sessions.c.id.desc())
    if search:
        query = query.where(
            is_named(search)
            | (search.upper() == _CODE_SHOWN)
            | identities.c.recruiter_id.icontains(search, autoescape=True)
        )
    if standing:
        query = query.where(watched.standing == standing)
    if condition:
        query = query.where(sessions.c.condition == condition)
    return page_of(connection, query, page)


def session(connection: Connection, watched: Watched, session_id: int) -> Row | None:
    query = (
        _described(watched)
        .add_columns(identities.c.link_values, study_versions.c.number.label("version"))
        .add_columns(withdrawals.c.at.label("held_since"))
        .outerjoin(withdrawals)
        .join(study_versions, study_versions.c.id == sessions.c.version_id)
        .where(watched.members, sessions.c.id == session_id)
    )
    return connection.execute(query).first()


def code_shown(catalogue: Catalogue, person: Row) -> str | None:
    began_with = Recruiting()
    with suppress(UserError):  # its task's plug-in may be gone
        began_with = catalogue.by_id(person.version_id).study.recruiting
    return shown_code(person._asdict(), began_with, Visitor(person.recruiter, person.recruiter_id))


def trials_of(connection: Connection, session_id: int, page: int) -> Page:
    query = select(trials).filter_by(session_id=session_id).order_by(trials.c.trial)
    return page_of(connection, query, page, size=100)


def events_of(connection: Connection, session_id: int, page: int) -> Page:
    query = select(events).filter_by(session_id=session_id).order_by(events.c.id)
    return page_of(connection, query, page)


def _described(watched: Watched) -> Select:
    return select(sessions, identities.c.recruiter_id, watched.standing).outerjoin(identities)
