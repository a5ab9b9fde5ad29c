"""Bring a database to the current schema, once, however many processes start together."""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, inspect

from experiment_server.errors import UserError

if TYPE_CHECKING:
    from experiment_server.storage.database import Database

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the revisions inside the package; a checkout has them beside it.
MIGRATIONS = (_PACKAGE if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parent) / "migrations"
_ADVISORY_LOCK = 0x636174_6C6162


def revisions() -> list[str]:
    """Each revision's file starts with its number, which spares a start-up Alembic's import."""
    return sorted(file.name.split("_")[0] for file in MIGRATIONS.glob("versions/[0-9]*.py"))


def _stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def migrate(database: "Database") -> None:
    with database.read() as connection:
        stored = _stored_revision(connection)
    if stored == revisions()[-1]:
        return
    if stored is not None and stored not in revisions():
        raise UserError(
            f"This database has schema {stored}, which this categorylab does not know. "
            "Upgrade categorylab; nothing was changed."
        )

    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with database.write() as connection:
        if not database.is_sqlite:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
