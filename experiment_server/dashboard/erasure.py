"""Erasing one person from every study."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, Select, delete, func, select

from categorylab.experiment_server.catalogue.versions import lock_study
from categorylab.experiment_server.changes import require_as_shown
from categorylab.experiment_server.dashboard import mentions
from categorylab.experiment_server.dashboard.roster import is_named
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.recruiting import payments
from categorylab.experiment_server.recruiting.recruiters import RECRUITERS
from categorylab.experiment_server.storage import audit, scratch, tables
from categorylab.experiment_server.storage.database import Database
from categorylab.experiment_server.storage.tables import (
    earlier_participants,
    identities,
    participant_name,
    sessions,
    turnaways,
)

PATIENCE_S = 30


@dataclass(frozen=True)
class Person:
    """Everything that is stored under one recruiter ID or, without one, in one session."""

    recruiter_id: str | None
    sessions: Sequence[Row]
    lists: Sequence[str]  # the studies that list them as an earlier participant
    study: str | None = None  # set where their ID means someone else in any other

    @property
    def extent(self) -> Any:
        return [[(one.id, one.is_owed) for one in self.sessions], self.lists]

    @property
    def mentions_stay(self) -> bool:
        return self.recruiter_id is not None and not mentions.is_distinctive(self.recruiter_id)


def find_person(connection: Connection, who: str, meaning: str | None = None) -> Person:
    """`who` is a participant's name or a recruiter ID.

    Where that could mean several people, `meaning` must be "participant" or a recruiter.
    """
    who = who.strip()
    found: list[Row] = []
    if meaning in (None, "participant"):
        found += connection.execute(_with_identity().where(is_named(who)))
    found += (one for one in _sessions_under(connection, who) if meaning in (None, one.recruiter))
    people = {_who(session): session for session in found}
    if len(people) > 1:
        options = "; ".join(
            f"{one.recruiter}: {participant_name(one.id, one.kind)} in {one.study}"
            for one in people.values()
        )
        raise UserError(
            f"This could mean several people ({options}). Erase the right one from their page in "
            'the dashboard, or by that name with `meaning="participant"`.'
        )
    if not people:
        if not meaning and (lists := _lists_with(connection, who, None)):
            return Person(who, [], lists)
        raise UserError("Nobody has this participant name or recruiter ID.")
    ((key, session),) = people.items()
    if session.recruiter_id is None:
        return Person(None, [session], [])
    theirs = [one for one in _sessions_under(connection, session.recruiter_id) if _who(one) == key]
    study = key[-1]
    return Person(
        session.recruiter_id, theirs, _lists_with(connection, session.recruiter_id, study), study
    )


def erase(
    database: Database, who: str, meaning: str | None = None, shown: str | None = None
) -> Person:
    """Delete the person for good. The audit trail keeps only their public names."""
    with database.write() as connection:
        for study in sorted({s.study for s in find_person(connection, who, meaning).sessions}):
            lock_study(connection, study)
        person = find_person(connection, who, meaning)
        require_as_shown(shown, person.extent, "what is stored about this person")
        marks = {person.recruiter_id}
        for session in person.sessions:
            marks.add((session.link_values or {}).get(RECRUITERS[session.recruiter].submission))
            payments.keep_totals(connection, session.id)
            # Trials, events, identity and audit entries go with their session.
            connection.execute(delete(sessions).filter_by(id=session.id))
            browsers = turnaways.c.token_hash.in_([session.token_hash, session.first_token_hash])
            connection.execute(delete(turnaways).where(browsers))
            audit.record(
                connection, session.study, "erased", participant_name(session.id, session.kind)
            )
        for study in person.lists:
            entry = {"study": study, "recruiter_id": str(person.recruiter_id).lower()}
            connection.execute(delete(earlier_participants).filter_by(**entry))
            audit.record(connection, study, "erased", "one earlier participant")
        mentions.strike(connection, [mark for mark in marks if mark], person.study)
    compact(database)
    return person


def compact(database: Database) -> None:
    scratch.sweep()
    if not database.compact(PATIENCE_S):
        raise UserError(
            "The rows are deleted, but an export or a backup is still reading the database, so old "
            "copies remain in its files. When that has ended, run `categorylab erase --compact`."
        )


def _who(session: Row) -> tuple[Any, ...]:
    """Equal for one person's sessions. It ends with the study, if their ID holds only there."""
    is_everywhere = session.recruiter_id and RECRUITERS[session.recruiter].ids_span_studies
    return (
        session.recruiter,
        session.lower_id or session.id,
        None if is_everywhere else session.study,
    )


def _with_identity() -> Select:
    identity = identities.c["recruiter_id", "lower_id", "link_values"]
    bonus = func.coalesce(tables.payments.c.bonus_cents, sessions.c.bonus_cents, 0)
    is_unpaid = sessions.c.paid_at.is_(None) | (bonus > 0) & tables.payments.c.paid_at.is_(None)
    is_owed = (sessions.c.kind == "real") & sessions.c.finished_at.is_not(None) & is_unpaid
    everything = select(sessions, *identity, is_owed.label("is_owed"))
    joined = sessions.outerjoin(identities).outerjoin(tables.payments)
    return everything.select_from(joined).order_by(sessions.c.id)


def _sessions_under(connection: Connection, recruiter_id: str) -> Sequence[Row]:
    same = identities.c.lower_id == recruiter_id.lower()
    return connection.execute(_with_identity().where(same)).all()


def _lists_with(connection: Connection, recruiter_id: str, study: str | None) -> Sequence[str]:
    query = select(earlier_participants.c.study).filter_by(recruiter_id=recruiter_id.lower())
    return [name for name in connection.scalars(query.order_by("study")) if study in (None, name)]
