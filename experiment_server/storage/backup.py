"""Backups. One is always a SQLite file, whichever database it comes from or goes to."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import JSON, URL, Connection, Table, Text, cast, func, select
from sqlalchemy.exc import DBAPIError

from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.storage.database import Database, insert_if_new, open_database
from categorylab.experiment_server.storage.scratch import scratch_folder
from categorylab.experiment_server.storage.tables import (
    login_attempts,
    logins,
    metadata,
    sessions,
    settings,
    trials,
)

PAGE_ROWS = 20_000
# A server makes the other three for itself, so they do not count as data. Parents come first.
_DATA = [t for t in metadata.sorted_tables if t not in (settings, logins, login_attempts)]


class Contents(NamedTuple):
    n_sessions: int
    n_trials: int

    def __str__(self) -> str:
        return f"sessions: {self.n_sessions:,}, trials: {self.n_trials:,}"


def backup(file: str | Path, database: str | None = None) -> Contents:
    """Write the whole database, as it was at one moment, to a new file. It may be in use."""
    file = Path(file)
    if file.exists():
        raise UserError(f"{file} exists, and a backup overwrites nothing. Choose another name.")
    with closing(open_database(database)) as source:
        file.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(file.parent) as scratch:
            copy = scratch / "copy"
            try:
                if source.is_sqlite:
                    _snapshot(Path(str(source.url.database)), copy)
                else:
                    with closing(_open_file(copy)) as target:
                        _copy(source, target)
                with closing(sqlite3.connect(copy)) as finished:
                    # Out of WAL mode it is one file, which opens on a read-only disk too.
                    finished.execute("PRAGMA journal_mode=DELETE")
                    contents = _contents(finished)
            except sqlite3.Error as error:
                raise _failure("No backup was made", error) from error
            except DBAPIError as error:
                raise _failure("No backup was made", error.orig) from error
            with copy.open("rb+") as written:
                os.fsync(written.fileno())
            copy.rename(file)
    return contents


def restore(file: str | Path, database: str | None = None) -> Contents:
    """Fill a database that holds no data from a backup, wholly or not at all."""
    with scratch_folder() as scratch:
        # Opening may migrate, and the backup must stay as it is.
        copy = scratch / "copy"
        try:
            _require_intact(Path(file))
            _snapshot(Path(file), copy)
            with closing(sqlite3.connect(copy)) as unchecked:
                contents = _contents(unchecked)
                unchecked.execute("SELECT version_num FROM alembic_version")
        except sqlite3.Error as error:
            raise _failure(f"Cannot read {file} as a backup of categorylab", error) from error
        with (
            closing(_open_file(copy)) as source,
            closing(open_database(database, create=True)) as target,
        ):
            try:
                _copy(source, target)
            except DBAPIError as error:
                raise _failure("The backup was not restored", error.orig) from error
    return contents


def _read_only(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)


def _require_intact(file: Path) -> None:
    """VACUUM reads past damage, and SQLite takes a last page that is cut short for zeros."""
    with closing(_read_only(file)) as source:
        (verdict,) = source.execute("PRAGMA integrity_check(1)").fetchone()
        (page_size,) = source.execute("PRAGMA page_size").fetchone()
    if verdict != "ok" or file.stat().st_size % page_size:
        raise sqlite3.DatabaseError("it is damaged or cut short")


def _snapshot(file: Path, copy: Path) -> None:
    """Unlike a copy of the file, this has the latest trials and no bytes of deleted rows."""
    copy.touch(mode=0o600)
    with closing(_read_only(file)) as source:
        source.execute("VACUUM INTO ?", [str(copy)])


def _open_file(file: Path) -> Database:
    return open_database(URL.create("sqlite", database=str(file)).render_as_string(), create=True)


def _contents(file: sqlite3.Connection) -> Contents:
    counts = (file.execute(f"SELECT count(*) FROM {t.name}") for t in (sessions, trials))
    return Contents(*(count.fetchone()[0] for count in counts))


def _copy(source: Database, target: Database) -> None:
    with source.read() as reading, target.write() as writing:
        if not target.is_sqlite:
            writing.exec_driver_sql(f"LOCK {', '.join(t.name for t in _DATA)} IN EXCLUSIVE MODE")
        for table in _DATA:
            if writing.execute(select(table).limit(1)).first():
                raise UserError(
                    f"The database {target.url} already holds data, so nothing was changed. "
                    "Restore into a new one: give `database=`, or run this in another folder."
                )
        if both_sqlite := source.is_sqlite and target.is_sqlite:
            writing.exec_driver_sql("ATTACH ? AS backup", (source.url.database,))
        for table in _DATA:
            names = ", ".join(f'"{column.name}"' for column in table.c)
            into = f"{table.name} ({names})"
            if both_sqlite:
                writing.exec_driver_sql(
                    f"INSERT INTO {into} SELECT {names} FROM backup.{table.name}"
                )
                continue
            as_stored = (cast(c, Text) if isinstance(c.type, JSON) else c for c in table.c)
            rows = select(*as_stored).order_by(*table.primary_key)
            for page in reading.execute(rows.execution_options(yield_per=PAGE_ROWS)).partitions():
                _append(writing, into, page)
        # A password that the target already has stays: its owner knows that one.
        for setting in reading.execute(select(settings)).mappings():
            writing.execute(insert_if_new(writing, settings), dict(setting))
        _continue_numbering(reading, writing)


def _append(connection: Connection, into: str, rows: Sequence[Any]) -> None:
    """By the driver's own bulk path, which is several times faster than INSERT through Core."""
    try:
        with closing(connection.connection.cursor()) as cursor:
            if connection.dialect.name == "sqlite":
                places = ", ".join("?" * len(rows[0]))
                cursor.executemany(f"INSERT INTO {into} VALUES ({places})", list(map(tuple, rows)))
            else:
                with cursor.copy(f"COPY {into} FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
    except connection.dialect.loaded_dbapi.Error as error:
        raise _failure(f"Cannot write the {into.split()[0]}", error) from error


def _failure(what: str, error: BaseException | None) -> UserError:
    # Only the first line: PostgreSQL's further lines can quote a row's values.
    cause = str(error).partition("\n")[0]
    return UserError(f"{what}: {cause}. Nothing was changed.")


def _continue_numbering(reading: Connection, writing: Connection) -> None:
    """From the last number given out, which is above the highest if its owner was erased."""
    for table in _DATA:
        if (key := table.autoincrement_column) is None:
            continue
        highest = writing.scalar(select(func.max(key))) or 0
        last = max(highest, _last_number(reading, table), _last_number(writing, table))
        if writing.dialect.name == "sqlite":
            if table.dialect_options["sqlite"]["autoincrement"]:
                writing.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table.name,))
                writing.exec_driver_sql(
                    "INSERT INTO sqlite_sequence VALUES (?, ?)", (table.name, last)
                )
        elif last:
            writing.exec_driver_sql(f"SELECT setval({_sequence(table)}, {last})")


def _last_number(connection: Connection, table: Table) -> int:
    if connection.dialect.name == "sqlite":
        query = f"SELECT seq FROM sqlite_sequence WHERE name = '{table.name}'"
    else:
        query = f"SELECT pg_sequence_last_value({_sequence(table)})"
    return int(connection.exec_driver_sql(query).scalar() or 0)


def _sequence(table: Table) -> str:
    return f"pg_get_serial_sequence('{table.name}', 'id')"
