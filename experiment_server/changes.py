"""A researcher's action applies to exactly what they were shown, or changes nothing and says so.

A page puts the `fingerprint` of what it shows into its form. The action reads the same thing again
within its transaction, and passes both to `require_as_shown`.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection

from categorylab.experiment_server.catalogue.versions import lock_study
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.storage.database import Database, insert_if_new
from categorylab.experiment_server.storage.tables import studies


class Unchanged(UserError):
    def __init__(self, why: str) -> None:
        super().__init__(f"Nothing was changed: {why}.")


def fingerprint(state: Any) -> str:
    return hashlib.sha256(json.dumps(state, default=list).encode()).hexdigest()[:20]


def require_as_shown(shown: str | None, state: Any, what: str) -> None:
    """`shown` is None where a program acts, which has been shown nothing."""
    if shown is not None and shown != fingerprint(state):
        raise Unchanged(f"{what} has changed since it was shown to you. Look at it again")


@contextmanager
def changing_study(database: Database, name: str) -> Iterator[Connection]:
    """A transaction in which no other process changes the study, or who is paid in it."""
    with database.write() as connection:
        connection.execute(insert_if_new(connection, studies), {"name": name, "state": "open"})
        lock_study(connection, name)
        yield connection
