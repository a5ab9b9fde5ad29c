"""Running the application under granian, a production WSGI server."""

import gc
import logging
import multiprocessing
import os
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from categorylab.experiment_server import limits
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.web.settings import Settings


def require_free_port(host: str, port: int) -> None:
    """Granian shares a port with an earlier granian, which would split people between the two."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise UserError(
            f"Cannot listen on {host}:{port}: {os.strerror(error.errno or 0)}. "
            "Choose another `port=` or `host=`."
        ) from error


def run(load_app: Callable[[], Any], host: str, port: int, workers: int = 1) -> None:
    """Serve until interrupted. `load_app` runs in each worker process."""
    if sys.platform != "win32":
        import resource

        # Each client needs a descriptor, and macOS starts a program with 256.
        usual, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(usual, 2 * limits.OPEN_REQUESTS), most))
    Granian(
        "categorylab",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        workers=workers,
        blocking_threads=limits.OPEN_REQUESTS,  # made on demand; see `lanes`
        backlog=4096,
        log_level=LogLevels.error,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
    ).serve(target_loader=partial(_start_worker, load_app), wrap_loader=False)


def load_app(settings: Settings) -> Any:
    from categorylab.experiment_server.web.app import create_app
    from categorylab.experiment_server.web.lanes import participants_turns

    app = create_app(settings)
    app.extensions["dashboard"].prolific.start()
    database, turns = app.extensions["catalogue"].database, participants_turns(settings.workers)
    threading.Thread(target=database.open_connections, args=(turns,), daemon=True).start()
    return app


def _start_worker(load_app: Callable[[], Any]) -> Any:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    gc.disable()  # loading makes no garbage
    app = load_app()
    # A full collection stops everyone while it walks each participant's task, so make them rare.
    gc.freeze()
    gc.set_threshold(5000, 10, 50)
    gc.enable()
    return app


def _exit_with(parent: multiprocessing.process.BaseProcess) -> None:
    # A worker that outlived a killed server would hold the port against its restart.
    parent.join()
    os._exit(1)
