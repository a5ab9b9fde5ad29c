"""Keeps the charts' cost small, however many people watch and however often they reload."""

import threading
import time

from categorylab.experiment_server.dashboard.curves import Curves, curves
from categorylab.experiment_server.dashboard.monitoring import Watched
from categorylab.experiment_server.storage.database import Database

KEEP_S = 10
# Slow charts are kept longer, so that they take at most this share of the time.
TIME_SHARE = 0.02


class ChartCache:
    def __init__(self) -> None:
        self._kept: dict[tuple[str, str], tuple[float, Curves]] = {}
        self._computing = threading.Lock()

    def get(self, database: Database, watched: Watched) -> Curves:
        key = (watched.name, watched.kind)
        until, kept = self._kept.get(key, (0, None))
        if kept and kept.n_people and (time.monotonic() < until or self._computing.locked()):
            return kept
        with self._computing, database.read() as connection:
            began = time.monotonic()
            fresh = curves(connection, watched)
        now = time.monotonic()
        self._kept[key] = (now + max(KEEP_S, (now - began) / TIME_SHARE), fresh)
        return fresh

    def clear(self) -> None:
        self._kept = {}
