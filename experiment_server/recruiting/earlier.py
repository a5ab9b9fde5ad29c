"""A study's list of earlier participants, who are turned away."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select

from categorylab.experiment_server import limits
from categorylab.experiment_server.changes import Unchanged, require_as_shown
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.storage import audit, tables
from categorylab.experiment_server.storage.database import Database, insert_if_new
from categorylab.experiment_server.storage.paging import Page, page_of
from categorylab.experiment_server.storage.tables import earlier_participants, identities

# Each batch is its own short transaction, so participants' writes get in between.
_BATCH = 1_000


class Imported(NamedTuple):
    read: int
    new: int
    already_started: int  # people on the list who have a session in this study


def import_ids(database: Database, name: str, recruiter_ids: Iterable[str]) -> Imported:
    """Add to the list. Importing the same IDs again changes nothing."""
    ids = sorted({recruiter_id.strip().lower() for recruiter_id in recruiter_ids} - {""})
    if not ids:
        raise UserError("There are no IDs in this list.")
    for recruiter_id in ids:
        if len(recruiter_id) > limits.RECRUITER_ID_LENGTH or not recruiter_id.isprintable():
            raise UserError(
                f"{recruiter_id[:30]!r} is no ID: those are printable text of at most "
                f"{limits.RECRUITER_ID_LENGTH} characters. Nothing was imported."
            )
    with database.read() as connection:
        query = select(earlier_participants.c.recruiter_id).filter_by(study=name)
        listed = set(connection.scalars(query))
        started = connection.scalars(select(identities.c.recruiter_id).filter_by(study=name))
        n_started = len({recruiter_id.lower() for recruiter_id in started} & set(ids))
    new = [{"study": name, "recruiter_id": one} for one in ids if one not in listed]
    for start in range(0, len(new), _BATCH):
        with database.write() as connection:
            add = insert_if_new(connection, earlier_participants)
            connection.execute(add, new[start : start + _BATCH])
    if new:
        with database.write() as connection:
            detail = f"IDs: {len(ids)}, of which {len(new)} new"
            audit.record(connection, name, "earlier participants imported", detail)
    return Imported(len(ids), len(new), n_started)


def extent(connection: Connection, name: str) -> tuple[int, int | None]:
    """How many IDs the list has, and the audit entry of its last change."""
    listed = select(func.count()).where(earlier_participants.c.study == name)
    changes = select(func.max(tables.audit.c.id)).where(
        tables.audit.c.study == name, tables.audit.c.action.startswith("earlier")
    )
    return connection.execute(listed).scalar_one(), connection.scalar(changes)


def listing(connection: Connection, name: str, page: int, search: str = "") -> Page:
    ids = earlier_participants.c.recruiter_id
    query = select(ids).filter_by(study=name).where(ids.contains(search.lower(), autoescape=True))
    return page_of(connection, query.order_by(ids), page)


def remove(database: Database, name: str, recruiter_id: str) -> None:
    entry = delete(earlier_participants).filter_by(study=name, recruiter_id=recruiter_id.lower())
    with database.write() as connection:
        if not connection.execute(entry).rowcount:
            raise Unchanged("this ID is not on the list")
        audit.record(connection, name, "earlier participant removed")


def clear_list(database: Database, name: str, shown: str | None = None) -> None:
    with database.write() as connection:
        before = extent(connection, name)
        if not (
            n := connection.execute(delete(earlier_participants).filter_by(study=name)).rowcount
        ):
            raise Unchanged("the list is already empty")
        require_as_shown(shown, (n, before[1]), "the list of earlier participants")
        audit.record(connection, name, "earlier participants cleared", f"IDs: {n}")
