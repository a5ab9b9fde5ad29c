"""Folders for unfinished copies of personal data, which outlive no crash."""

import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

_PREFIX = ".categorylab-unfinished-"
# Its input ends when this process does, however that happens.
_JANITOR = "import sys; sys.stdin.read(); import shutil; shutil.rmtree(sys.argv[1], True)"


@contextmanager
def scratch_folder(within: Path | None = None) -> Iterator[Path]:
    """A private folder, in the system's temporary one unless `within` is given."""
    sweep(within)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=within)).resolve()
    janitor = [sys.executable, "-I", "-S", "-c", _JANITOR, str(folder)]
    try:
        with (
            subprocess.Popen(janitor, stdin=subprocess.PIPE, start_new_session=True),
            closing(_lock(folder)),
        ):
            (folder / "work").mkdir()
            yield folder / "work"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def sweep(within: Path | None = None) -> None:
    """Remove what a power cut left, when the janitor died too."""
    for work in Path(within or tempfile.gettempdir()).glob(f"{_PREFIX}*/work"):
        with suppress(sqlite3.Error):
            _lock(work.parent).close()
            shutil.rmtree(work.parent, ignore_errors=True)


def _lock(folder: Path) -> sqlite3.Connection:
    """SQLite's file lock is the one that every system has."""
    lock = sqlite3.connect(folder / "lock", timeout=0)
    try:
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error:
        lock.close()
        raise
    return lock
