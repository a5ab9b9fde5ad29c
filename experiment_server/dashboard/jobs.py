"""Work that needs the analysis libraries, done by the command line in a low-priority process.

The serving process thus stays small, and participants come first for the processor.
"""

import logging
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from categorylab.experiment_server import limits
from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.dashboard.access import PASSWORD_VARIABLE
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.prolific.api import TOKEN_VARIABLE
from categorylab.experiment_server.storage.scratch import scratch_folder

log = logging.getLogger(__name__)

EXPORT_FORMATS = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}


class Jobs:
    """Runs one job at a time: each takes much memory, and one of the dashboard's few turns."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._busy = threading.Lock()

    def export(self, name: str, kind: str, file_format: str, *, with_ids: bool) -> IO[bytes]:
        """The export's folder as a ZIP file."""
        if file_format not in EXPORT_FORMATS:
            raise UserError(f"The formats are: {', '.join(EXPORT_FORMATS)}.")
        options = ["--format", file_format, *_kind_option(kind), *["--with-ids"] * with_ids]
        with self._folder() as folder:
            self._run(folder, "categorylab", "export", name, "-o", name, *options)
            self._run(folder, "zipfile", "--create", "export.zip", name)
            return _unnamed_copy(folder / "export.zip")

    def report(self, name: str, kind: str) -> IO[bytes]:
        with self._folder() as folder:
            options = ["-o", "report.html", *_kind_option(kind)]
            self._run(folder, "categorylab", "report", name, *options)
            return _unnamed_copy(folder / "report.html")

    def import_earlier(self, name: str, content: bytes, suffix: str) -> str:
        """Import a list of IDs, and return what the command says about it."""
        with self._folder() as folder:
            (folder / f"list{suffix}").write_bytes(content)
            return self._run(folder, "categorylab", "earlier", name, f"list{suffix}")

    @contextmanager
    def _folder(self) -> Iterator[Path]:
        if not self._busy.acquire(blocking=False):
            raise UserError("Another download or import is under way. Try again when it is done.")
        try:
            with scratch_folder() as folder:
                yield folder
        finally:
            self._busy.release()

    def _run(self, folder: Path, module: str, *arguments: str) -> str:
        with subprocess.Popen(
            [sys.executable, "-m", module, *arguments],
            cwd=folder,
            env=self._environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            creationflags=getattr(subprocess, "IDLE_PRIORITY_CLASS", 0),
        ) as process:
            if sys.platform != "win32":
                with suppress(ProcessLookupError):
                    os.setpriority(os.PRIO_PROCESS, process.pid, 19)
            try:
                output, errors = process.communicate(timeout=limits.DOWNLOAD_SECONDS)
            except subprocess.TimeoutExpired as error:
                process.kill()
                raise UserError(
                    f"This took over {limits.DOWNLOAD_SECONDS} seconds and was stopped. "
                    f"Run `categorylab {arguments[0]}` in a terminal."
                ) from error
        if process.returncode == 0:
            return output.strip()
        _, found, message = f"\n{errors}".partition("\nError: ")
        if not found:
            # Not its messages: they could quote a recruiter ID.
            log.error("%s %s ended with status %s", module, arguments[0], process.returncode)
            message = f"This failed. Run `categorylab {arguments[0]}` in a terminal to see why."
        raise UserError(message.strip())

    def _environment(self) -> dict[str, str]:
        # Every user of the machine can read a command line, so the URL does not go there.
        url = self._catalogue.database.url.render_as_string(hide_password=False)
        environment = os.environ | {"CATEGORYLAB_DATABASE": url, "PYTHONIOENCODING": "utf-8"}
        if self._catalogue.folder:
            environment["CATEGORYLAB_STUDIES"] = str(self._catalogue.folder.resolve())
        for secret in (PASSWORD_VARIABLE, TOKEN_VARIABLE):
            environment.pop(secret, None)
        return environment


def _kind_option(kind: str) -> list[str]:
    return ["--simulated"] if kind == "simulated" else []


def _unnamed_copy(file: Path) -> IO[bytes]:
    """A file that vanishes when it is closed, however the download ends."""
    copy = TemporaryFile()  # noqa: SIM115
    with file.open("rb") as source:
        shutil.copyfileobj(source, copy)
    copy.seek(0)
    return copy
