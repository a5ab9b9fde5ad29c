"""A study's list of earlier participants, who are turned away."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select

from categorylab.experiment_server import limits
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.storage import audit
from categorylab.experiment_server.storage.database import Database, insert_if_new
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
    with database.write() as connection:
        detail = f"IDs: {len(ids)}, of which {len(new)} new"
        audit.record(connection, name, "earlier participants imported", detail)
    return Imported(len(ids), len(new), n_started)


def count_listed(connection: Connection, name: str) -> int:
    query = select(func.count()).where(earlier_participants.c.study == name)
    return connection.execute(query).scalar_one()


def clear_list(database: Database, name: str) -> None:
    with database.write() as connection:
        if n := connection.execute(delete(earlier_participants).filter_by(study=name)).rowcount:
            audit.record(connection, name, "earlier participants cleared", f"IDs: {n}")
