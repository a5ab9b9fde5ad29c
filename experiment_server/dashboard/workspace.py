"""Changing files in the studies folder: each wholly or not at all, and none outside it."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection

from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.changes import Unchanged, changing_study
from categorylab.experiment_server.errors import UserError


def inside(catalogue: Catalogue, *parts: str) -> Path:
    if catalogue.folder is None:
        raise UserError("This server has no studies folder.")
    path = catalogue.folder.joinpath(*parts)
    if not Path(os.path.realpath(path)).is_relative_to(catalogue.folder.resolve()):
        raise UserError(f"{'/'.join(parts)} leads out of the studies folder, so it is left alone.")
    return path


@contextmanager
def changing(catalogue: Catalogue, name: str) -> Iterator[Connection]:
    """One process at a time may look at a study's files and change them. Keep it short."""
    with changing_study(catalogue.database, name) as connection:
        try:
            yield connection
        except OSError as error:
            raise Unchanged(f"the studies folder cannot be written ({error.strerror})") from error


def write_whole(file: Path, content: bytes) -> None:
    """A reader sees the old file or the new one, and so does whoever comes after a crash."""
    file.parent.mkdir(parents=True, exist_ok=True)
    unfinished = file.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with unfinished.open("xb") as written:
            if file.exists():
                shutil.copymode(file, unfinished)
            written.write(content)
            written.flush()
            os.fsync(written.fileno())
        unfinished.replace(file)
    finally:
        unfinished.unlink(missing_ok=True)
