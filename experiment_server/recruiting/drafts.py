"""What is stored about a study that was drafted through Prolific's API."""

from typing import Any

from sqlalchemy import Row, bindparam, select, update

from categorylab.experiment_server.storage import audit
from categorylab.experiment_server.storage.database import Database
from categorylab.experiment_server.storage.tables import prolific_studies
from categorylab.experiment_server.study.settings import Recruiting

_DRAFT = select(prolific_studies).filter_by(study=bindparam("name"))


def stored_draft(database: Database, name: str) -> Row | None:
    with database.read() as connection:
        return connection.execute(_DRAFT, {"name": name}).first()


def change_draft(
    database: Database, name: str, action: str = "", detail: str = "", **values: Any
) -> None:
    """An `action` enters the audit trail."""
    with database.write() as connection:
        connection.execute(update(prolific_studies).filter_by(study=name), values)
        if action:
            audit.record(connection, name, action, detail)


def with_drafted_codes(database: Database, name: str, recruiting: Recruiting) -> Recruiting:
    """They outrank the file's, since they are the ones that Prolific knows."""
    if (draft := stored_draft(database, name)) is None:
        return recruiting
    codes = recruiting.prolific.model_copy(update=draft.codes)
    return recruiting.model_copy(update={"prolific": codes})
