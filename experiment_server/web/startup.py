"""Starting the server, and telling the researcher where to find everything."""

import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from types import ModuleType

from categorylab.experiment_server.catalogue.files import BUILT_IN_FOLDER, read_study, study_files
from categorylab.experiment_server.dashboard.access import provide_password
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.storage.database import open_database
from categorylab.experiment_server.web import server
from categorylab.experiment_server.web.settings import Settings

_say = partial(print, flush=True)


def serve(
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    public_url: str | None = None,
    database: str | None = None,
    studies_folder: str | Path = "studies",
) -> None:
    """Run the studies and the dashboard until interrupted. Prints their addresses first."""
    if workers > 1 and sys.platform == "win32":
        _say("Windows cannot share a port between processes, so one worker runs.")
        workers = 1
    settings = Settings(database, Path(studies_folder).resolve(), public_url, host, workers)
    server.require_free_port(host, port)
    shown_host = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    base = (public_url or f"http://{shown_host}:{port}").rstrip("/")
    with closing(open_database(database, create=True)) as opened:
        password = provide_password(opened)
        _list_studies(Path(studies_folder), base, settings.is_public)
        _say(f"Dashboard: {base}/admin\n{password}")
        _say(f"Database: {opened.url.database if opened.is_sqlite else opened.url}")
    # Each worker would first run the caller's script again, and whatever that does.
    script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        server.run(partial(server.load_app, settings), host, port, workers)
    finally:
        sys.modules["__main__"] = script


def _list_studies(folder: Path, base: str, is_public: bool) -> None:
    _say("Recruiting links:")
    for name, file in study_files(folder).items():
        try:
            read_study(file)
        except UserError as error:
            _say(
                f"  {name} takes no new participants until it is mended:\n{error}", file=sys.stderr
            )
            continue
        only_previews = is_public and file.parent == BUILT_IN_FOLDER
        _say(f"  {base}/s/{name}{' (built in, so previews only)' * only_previews}")
