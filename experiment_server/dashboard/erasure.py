"""Erasing one person from every study."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Column, Connection, Row, Select, delete, select, update

from categorylab.experiment_server.dashboard.roster import is_named
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.storage import audit, tables
from categorylab.experiment_server.storage.database import Database
from categorylab.experiment_server.storage.tables import earlier_participants, identities, sessions

PATIENCE_S = 30
# Link parameters that name a person's submission; the others name the study.
_PERSONAL_LINK_VALUES = ("SESSION_ID", "assignmentId")


@dataclass(frozen=True)
class Person:
    """Everything that is stored under one recruiter ID or, without one, in one session."""

    recruiter_id: str | None
    sessions: Sequence[Row]
    lists: Sequence[str]  # the studies that list them as an earlier participant


def find_person(connection: Connection, who: str, meaning: str | None = None) -> Person:
    """`who` is a participant's name or a recruiter ID.

    Where that could mean several people, `meaning` must be "participant" or a recruiter.
    """
    who = who.strip()
    candidates = {}
    if named := connection.execute(_with_identity().where(is_named(who))).first():
        candidates["participant"] = named
    candidates |= {session.recruiter: session for session in _sessions_under(connection, who)}
    if meaning:
        candidates = {key: session for key, session in candidates.items() if key == meaning}
    if len(candidates) > 1:
        options = "; ".join(
            f"{key}: {tables.participant_name(session.id, session.kind)} in {session.study}"
            for key, session in candidates.items()
        )
        raise UserError(
            f"This could mean several people ({options}). Open the right one's page in the "
            "dashboard, or give `categorylab erase` one of these with --as."
        )
    if not candidates:
        if not meaning and (lists := _lists_with(connection, who)):
            return Person(who, [], lists)
        raise UserError("Nobody has this participant name or recruiter ID.")
    (found,) = candidates.values()
    if found.recruiter_id is None:
        return Person(None, [found], [])
    theirs = _sessions_under(connection, found.recruiter_id)
    return Person(
        found.recruiter_id,
        [session for session in theirs if session.recruiter == found.recruiter],
        _lists_with(connection, found.recruiter_id),
    )


def erase(database: Database, person: Person) -> None:
    """Delete the person for good. The audit trail keeps only their public names."""
    with database.write() as connection:
        for session in person.sessions:
            # Trials, events, identity, payment and audit entries go with their session.
            connection.execute(delete(sessions).filter_by(id=session.id))
            connection.execute(delete(tables.turnaways).filter_by(token_hash=session.token_hash))
            name = tables.participant_name(session.id, session.kind)
            audit.record(connection, session.study, "erased", name)
        if person.recruiter_id is not None:
            listed = delete(earlier_participants)
            connection.execute(listed.filter_by(recruiter_id=person.recruiter_id.lower()))
            for study in person.lists:
                audit.record(connection, study, "erased", "one earlier participant")
            _strike_from_reasons(connection, person)
    compact(database)


def compact(database: Database) -> None:
    if not database.compact(PATIENCE_S):
        raise UserError(
            "The rows are deleted, but an export or a backup is still reading the database, so old "
            "copies remain in its files. When that has ended, run `categorylab erase --compact`."
        )


def _strike_from_reasons(connection: Connection, person: Person) -> None:
    """A reason that was typed about someone else may mention this person."""
    marks = {person.recruiter_id} | {
        session.link_values.get(name)
        for session in person.sessions
        for name in _PERSONAL_LINK_VALUES
    }
    either = "|".join(re.escape(mark) for mark in marks if mark)
    mention = re.compile(rf"(?<![^\W_])(?:{either})(?![^\W_])", re.IGNORECASE)
    typed: list[tuple[Column, Column]] = [
        (tables.audit.c.detail, tables.audit.c.session_id),
        (sessions.c.override_reason, sessions.c.override_reason),
    ]
    for column, present in typed:
        table = column.table
        query = select(table.c.id, column).where(present.is_not(None))
        for key, text in connection.execute(query).all():
            if mention.search(text):
                struck = {column.name: mention.sub("[erased]", text)}
                connection.execute(update(table).filter_by(id=key).values(struck))


def _with_identity() -> Select:
    identity = (identities.c.recruiter_id, identities.c.link_values)
    return select(sessions, *identity).outerjoin(identities).order_by(sessions.c.id)


def _sessions_under(connection: Connection, recruiter_id: str) -> Sequence[Row]:
    same = identities.c.lower_id == recruiter_id.lower()
    return connection.execute(_with_identity().where(same)).all()


def _lists_with(connection: Connection, recruiter_id: str) -> Sequence[str]:
    query = select(earlier_participants.c.study).filter_by(recruiter_id=recruiter_id.lower())
    return connection.scalars(query.order_by("study")).all()
