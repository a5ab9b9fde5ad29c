"""Whether a trial could be stored at this moment."""

import logging
import math
import shutil
import threading
import time
from concurrent.futures import Future, wait
from pathlib import Path

from categorylab.experiment_server.errors import StorageError
from categorylab.experiment_server.storage.database import Database

log = logging.getLogger(__name__)

PATIENCE_S = 3
FRESH_S = 1  # anyone may ask, so the answer is shared
LEAST_FREE_BYTES = 4 * 1024 * 1024


class Health:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._began = -math.inf
        self._probe: Future[bool] = Future()
        self._probe.set_result(False)

    def is_good(self) -> bool:
        """Never waits long: a frozen database holds up one thread, and that is not the caller's."""
        with self._lock:
            if self._probe.done() and time.monotonic() - self._began > FRESH_S:
                self._began, self._probe = time.monotonic(), Future()
                threading.Thread(target=self._try_writing, args=[self._probe], daemon=True).start()
            probe, left = self._probe, self._began + PATIENCE_S - time.monotonic()
        return bool(wait([probe], left).done) and probe.result()

    def _try_writing(self, probe: Future[bool]) -> None:
        try:
            with self._database.write() as connection:
                if self._database.is_sqlite:
                    # The log has room of its own, so this write alone would outlast the disk.
                    folder = Path(str(self._database.url.database)).parent
                    if shutil.disk_usage(folder).free < LEAST_FREE_BYTES:
                        raise StorageError("the disk is full")
                    connection.exec_driver_sql("PRAGMA user_version=0")
                else:
                    # A new table needs new room on the disk, as a changed row would not.
                    connection.exec_driver_sql(
                        "CREATE TEMPORARY TABLE health ON COMMIT DROP AS SELECT 1"
                    )
        except Exception as error:
            log.error("The database takes no writes: %s", str(error).partition("\n")[0])
            probe.set_result(False)
        else:
            probe.set_result(True)
