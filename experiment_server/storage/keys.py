"""Secrets that every server process on one database shares."""

import secrets

from sqlalchemy import select

from categorylab.experiment_server.storage.database import Database, insert_if_new
from categorylab.experiment_server.storage.tables import settings


def secret_key(database: Database, name: str) -> str:
    """The random key of this name, made on first use."""
    query = select(settings.c.value).where(settings.c.name == name)
    with database.read() as connection:
        if key := connection.scalar(query):
            return key
    with database.write() as connection:
        new = {"name": name, "value": secrets.token_urlsafe(32)}
        connection.execute(insert_if_new(connection, settings), new)
        return connection.execute(query).scalar_one()
