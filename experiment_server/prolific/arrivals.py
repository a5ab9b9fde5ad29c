"""Asking Prolific about a newcomer while they read the consent form, so that nobody waits.

Whoever starts before the answer is in, or while Prolific is down, is verified afterwards.
"""

import threading
import time
from contextlib import suppress
from queue import Full, Queue

from categorylab.experiment_server.prolific.api import Api, has_token
from categorylab.experiment_server.prolific.submissions import look_up
from categorylab.experiment_server.recruiting.drafts import stored_draft
from categorylab.experiment_server.recruiting.recruiters import Visitor
from categorylab.experiment_server.sessions.assignment import GIVEN_UP
from categorylab.experiment_server.storage.database import Database

FRESH_S = 30
_MOST_WAITING = 200
_MOST_KEPT = 10_000
Key = tuple[str, str, str]  # the study, the person and their submission


class Arrivals:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._asked_at: dict[Key, float] = {}
        self._refuted: set[Key] = set()
        self._asker: threading.Thread | None = None
        self.waiting: Queue[Key] = Queue(_MOST_WAITING)

    def is_refuted(self, name: str, visitor: Visitor) -> bool:
        """Whether Prolific has said that they have no open submission. Asks, but does not wait."""
        submission = visitor.link_values.get("SESSION_ID")
        if not (submission and visitor.recruiter_id and has_token()):
            return False
        key = (name, visitor.recruiter_id, submission)
        if len(self._asked_at) > _MOST_KEPT:
            self._asked_at, self._refuted = {}, set()
        if time.monotonic() - self._asked_at.get(key, -FRESH_S) >= FRESH_S:
            self._asked_at[key] = time.monotonic()
            with suppress(Full):
                self.waiting.put_nowait(key)
            if self._asker is None:
                self._asker = threading.Thread(target=self._ask, daemon=True)
                self._asker.start()
        return key in self._refuted

    def _ask(self) -> None:
        while True:
            name, *who = key = self.waiting.get()
            is_refuted = False
            # Whatever goes wrong, the person gets in. The regular check reports the fault.
            with suppress(Exception):
                if known := stored_draft(self._database, name):
                    is_refuted = look_up(Api(), known, *who) in GIVEN_UP
            (self._refuted.add if is_refuted else self._refuted.discard)(key)
            self.waiting.task_done()
