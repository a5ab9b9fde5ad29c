"""Noticing that a SQLite file was deleted or replaced while it is open.

SQLite does not: it goes on committing to a file that has no name, and that vanishes on exit.
"""

import logging
import os
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

from categorylab.experiment_server.errors import StorageError

log = logging.getLogger(__name__)


class FileWatch:
    def __init__(self, file: Path) -> None:
        self._file = file
        # Keeps the write-ahead log in being, and the data within reach once their name is gone.
        self._connection = sqlite3.connect(file, check_same_thread=False)
        self._connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
        # Stays open, since closing any handle on a file drops the process's locks on it.
        self._handle = file.open("rb", buffering=0)
        self._names = (str(file), f"{file}-wal")
        self._inodes = self._inodes_now()
        self._growth = b""
        self._reported = False
        self._lock = threading.Lock()
        self.check()

    def check(self) -> None:
        with self._lock:
            is_there = self._inodes_now() == self._inodes
            if is_there and self._is_same_content():
                self._reported = False
                return
            if not self._reported:
                self._reported = True
                log.critical(
                    "%s was deleted or replaced, so no more answers are taken. %s",
                    self._file,
                    "Stop the server, and restore a backup." if is_there else self._rescue(),
                )
        raise StorageError("the database file was deleted or replaced; see above")

    def close(self) -> None:
        self._connection.close()
        self._handle.close()

    def _inodes_now(self) -> list[int]:
        try:
            return [os.stat(name).st_ino for name in self._names]  # noqa: PTH116
        except OSError:
            return []

    def _is_same_content(self) -> bool:
        """Copying over a file keeps its inode, but shows in the header (sqlite.org/fileformat)."""
        self._handle.seek(0)
        header = self._handle.read(44)
        # Only VACUUM makes the file smaller, and it raises the schema's number.
        growth = header[40:44] + header[28:32]
        if header[18:19] != b"\2" or growth < self._growth:  # a backup is not in WAL mode
            return False
        self._growth = growth
        return True

    def _rescue(self) -> str:
        copy = self._file.with_stem(f"{self._file.stem}-rescued-{time.time():.0f}-{os.getpid()}")
        try:
            copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            copy.touch(mode=0o600)
            with closing(sqlite3.connect(copy)) as target:
                self._connection.backup(target)
                target.execute("PRAGMA journal_mode=DELETE")
            # SQLite would apply this file's log to the one that has taken its name, and ruin that.
            if (
                (now := self._inodes_now())
                and now[0] != self._inodes[0]
                and now[1] == self._inodes[1]
            ):
                for suffix in ("-wal", "-shm"):
                    Path(f"{self._file}{suffix}").unlink(missing_ok=True)
        except (OSError, sqlite3.Error) as error:
            return f"Its data could not be rescued: {error}."
        return f"Its data are saved in {copy}. Stop the server, and restore that as a backup."
