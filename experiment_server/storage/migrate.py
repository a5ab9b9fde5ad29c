"""Bring a database to the current schema, once, however many processes start together."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from categorylab import migrations
from categorylab.experiment_server.errors import UserError

MIGRATIONS = Path(migrations.__file__).parent
_ADVISORY_LOCK = 0x636174_6C6162


def revisions() -> list[str]:
    """Each revision's file starts with its number, which spares a start-up Alembic's import."""
    return sorted(file.name.split("_")[0] for file in MIGRATIONS.glob("versions/[0-9]*.py"))


def _stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def is_current(connection: Connection) -> bool:
    stored = _stored_revision(connection)
    if stored is not None and stored not in revisions():
        raise UserError(
            f"This database has schema {stored}, which this categorylab does not know. "
            "Upgrade categorylab; nothing was changed."
        )
    return stored == revisions()[-1]


def upgrade(connection: Connection) -> None:
    """Within the connection's write transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    if connection.dialect.name != "sqlite":
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")
    config.attributes["connection"] = connection
    command.upgrade(config, "head")
