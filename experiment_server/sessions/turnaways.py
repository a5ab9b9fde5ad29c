"""The record of those who did not start. They have not consented, so it does not say who."""

import time

from sqlalchemy import Connection, delete, func, select

from categorylab.experiment_server import limits
from categorylab.experiment_server.sessions.endings import OWN_CHOICES
from categorylab.experiment_server.storage.database import Database, insert_if_new
from categorylab.experiment_server.storage.tables import turnaways


def record(
    database: Database, name: str, token_hash: str, reason: str, link: str | None = None
) -> None:
    row = {"study": name, "token_hash": token_hash, "reason": reason, "link": link}
    counting = select(func.count()).where(turnaways.c.study == name, turnaways.c.reason == reason)
    with database.read() as connection:
        if connection.execute(counting).scalar_one() >= limits.TURNAWAYS_A_REASON:
            return
    with database.write() as connection:
        connection.execute(insert_if_new(connection, turnaways), row | {"at": time.time()})


def own_choice(connection: Connection, name: str, token_hash: str) -> str | None:
    """Why this browser left of its own accord, if it did."""
    query = select(turnaways.c.reason).filter_by(study=name, token_hash=token_hash)
    return connection.scalar(query.where(turnaways.c.reason.in_(OWN_CHOICES)))


def take_back(database: Database, name: str, token_hash: str) -> None:
    own = delete(turnaways).filter_by(study=name, token_hash=token_hash)
    with database.write() as connection:
        connection.execute(own.where(turnaways.c.reason.in_(OWN_CHOICES)))
