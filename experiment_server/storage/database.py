"""Opening the database, and the transactions that everything else uses."""

import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic_core import to_json
from sqlalchemy import URL, Connection, Insert, Table, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.storage import migrate
from categorylab.experiment_server.storage.file_watch import FileWatch
from categorylab.experiment_server.storage.tables import images, metadata

DATA_FOLDER = Path("categorylab-data")
DEFAULT_FILE = DATA_FOLDER / "categorylab.sqlite"
SQLITE_PATIENCE_S = 15
# Without these, a connection to a machine that has gone waits for hours.
_POSTGRES_PATIENCE = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 3}
_FREE = "SELECT current_setting('max_connections')::int - sum(numbackends) FROM pg_stat_database"


def compact_json(value: Any) -> str:
    return to_json(value).decode()


class Database:
    """A connection pool. Get one from `open_database`, which also migrates."""

    def __init__(self, url: URL) -> None:
        self.url = url
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.engine = create_engine(
            url,
            # The drivers' implicit transactions are off; `read` and `write` say BEGIN themselves.
            isolation_level="AUTOCOMMIT",
            connect_args={"timeout": SQLITE_PATIENCE_S} if self.is_sqlite else _POSTGRES_PATIENCE,
            pool_size=48,  # made on demand, and more than requests may work at once
            json_serializer=compact_json,
            hide_parameters=True,  # keeps tokens and recruiter IDs out of error logs
        )
        self._waiting: deque[tuple[Callable[[Connection], bool], list[bool]]] = deque()
        self._one_batch = threading.Lock()
        self._watch: FileWatch | None = None
        # SQLite makes rival writers poll; a lock queues this process's writers fairly.
        self._one_writer: AbstractContextManager[Any] = nullcontext()
        if self.is_sqlite:
            self._one_writer = threading.Lock()
            event.listen(self.engine, "connect", _configure_sqlite)

    def watch_file(self) -> None:
        """From now on, write nothing to a SQLite file that was deleted or replaced."""
        if self.is_sqlite:
            watch = self._watch = FileWatch(Path(str(self.url.database)))
            # A new connection would open the other file, with this one's log.
            event.listen(self.engine, "do_connect", lambda *_: watch.check())

    def open_connections(self, wanted: int) -> None:
        """PostgreSQL starts a process for each, which in the first rush would hold everyone up."""
        if self.is_sqlite:
            return
        try:
            with ExitStack() as held:
                free = held.enter_context(self.engine.connect()).exec_driver_sql(_FREE).scalar_one()
                for _ in range(1, min(wanted, free // 3)):  # commands need some too
                    held.enter_context(self.engine.connect())
        except DBAPIError:  # such as a lower limit for this role
            self.engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A consistent snapshot that holds up no writer."""
        begin = "BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        with self._transaction(begin) as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk once the block ends without an error."""
        begin = "BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN"
        with self._one_writer, self._transaction(begin) as connection:
            yield connection
            if self._watch:
                self._watch.check()

    def write_together(self, work: Callable[[Connection], bool]) -> bool:
        """Like `write`, but threads that wait at the same time share one commit.

        `work` may run twice, so it must notice if its first run was committed after all.
        """
        results: list[bool] = []
        self._waiting.append((work, results))
        with self._one_batch:
            if not results:
                self._write_waiting()
        if not results:
            with self.write() as connection:
                return work(connection)
        return results[0]

    def _write_waiting(self) -> None:
        batch = [self._waiting.popleft() for _ in range(len(self._waiting))]
        # After a failure each thread tries alone and meets its own error, not another's.
        with suppress(Exception):
            with self.write() as connection:
                outcomes = [work(connection) for work, _ in batch]
            for (_, results), outcome in zip(batch, outcomes, strict=True):
                results.append(outcome)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        # Leaving the block by an error rolls back.
        with self.engine.connect() as connection:
            connection.exec_driver_sql(begin)
            yield connection
            connection.commit()

    def compact(self, patience_s: float) -> bool:
        """Leave no bytes of deleted rows in the tables' files. False if a reader was in the way.

        SQLite's `secure_delete` misses the copies that moving rows between pages leaves behind.
        """
        give_up = time.monotonic() + patience_s
        with self.engine.connect() as connection:
            connection.detach()
            if not self.is_sqlite:
                return _rewrite_tables(connection, give_up)
            with self._one_writer:
                connection.exec_driver_sql("VACUUM")
            # Writers queue behind a checkpoint that waits for a reader, so it waits only briefly.
            connection.exec_driver_sql("PRAGMA busy_timeout=50")
            while True:
                with self._one_writer:
                    busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
                if not busy or time.monotonic() > give_up:
                    return not busy
                time.sleep(0.25)

    def close(self) -> None:
        self.engine.dispose()
        if self._watch:
            self._watch.close()


def _rewrite_tables(connection: Connection, give_up: float) -> bool:
    # Writers queue behind a rewrite that waits for a reader, so it waits only briefly.
    connection.exec_driver_sql("SET lock_timeout = 200")
    waiting = [table for table in metadata.sorted_tables if table is not images]
    while waiting:
        try:
            connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {waiting[-1].name}")
            waiting.pop()
        except DBAPIError as error:
            if getattr(error.orig, "sqlstate", None) != "55P03":  # lock_not_available
                raise
            if time.monotonic() > give_up:
                return False
            time.sleep(0.25)
    return True


def insert_if_new(connection: Connection, table: Table) -> Insert:
    """An INSERT that passes over rows whose key is taken."""
    return _insert_if_new(connection.dialect.name, table)


@cache
def _insert_if_new(dialect: str, table: Table) -> Insert:
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table).on_conflict_do_nothing()


def _configure_sqlite(connection: Any, _record: Any) -> None:
    # A new file's switch to WAL ignores the timeout when another process is making it too.
    give_up = time.monotonic() + SQLITE_PATIENCE_S
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                raise
            time.sleep(0.01)
    # On macOS a plain fsync leaves the data in the drive's cache.
    for pragma in ("synchronous=FULL", "fullfsync=ON", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def database_url(text: str | None) -> URL:
    """The URL that a researcher's `--database` stands for."""
    try:
        url = make_url(text) if text else URL.create("sqlite", database=str(DEFAULT_FILE))
    except (ArgumentError, ValueError) as error:
        raise UserError(
            "The database must be a URL, such as sqlite:///data.sqlite or "
            "postgresql://user:password@host/name."
        ) from error
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite":
        raise UserError(f"Use SQLite or PostgreSQL; {url.get_backend_name()} is not supported.")
    if not url.database or url.database == ":memory:":
        raise UserError("An in-memory database would lose every trial. Name a file.")
    return url.set(database=str(Path(url.database).resolve()))


def open_database(text: str | None = None, *, create: bool = False) -> Database:
    """Open and migrate the database. Only commands that write may `create` a SQLite file."""
    url = database_url(text)
    database = Database(url)
    if database.is_sqlite and not (file := Path(str(url.database))).exists():
        if not create:
            raise UserError(
                f"There is no database at {file}. Run this in the folder where you ran "
                "`categorylab serve` or `simulate`, or give `database=`."
            )
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
    try:
        with database.read() as connection:
            is_current = migrate.is_current(connection)
        if not is_current:
            with database.write() as connection:
                migrate.upgrade(connection)
    except DBAPIError as error:
        raise UserError(f"Cannot open the database {url}: {error.orig}") from error
    return database
