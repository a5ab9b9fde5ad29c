"""The server's thread that keeps studies in step with Prolific, and carries out payments."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import select, update

from categorylab.experiment_server.catalogue.versions import Catalogue
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.prolific import paying
from categorylab.experiment_server.prolific.api import Api, has_token
from categorylab.experiment_server.prolific.study import ProlificStudy
from categorylab.experiment_server.storage.database import insert_if_new
from categorylab.experiment_server.storage.tables import prolific_studies, settings

log = logging.getLogger(__name__)

EVERY_S = 10
WHEN_COMPLETED_S = 300


class Background:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._database = catalogue, catalogue.database
        self._woken = threading.Event()
        self._last_fault: dict[str, str] = {}

    def start(self) -> None:
        if has_token():
            self.wake()
            threading.Thread(target=self._run, daemon=True).start()

    def wake(self) -> None:
        """Something has changed here that Prolific should learn at once."""
        self._woken.set()

    def _run(self) -> None:
        while True:
            is_urgent = self._woken.wait(EVERY_S)
            self._woken.clear()
            with self._logged("Prolific"):
                self._look(is_urgent)

    def _look(self, is_urgent: bool) -> None:
        with self._database.read() as connection:
            drafts = connection.execute(select(prolific_studies)).all()
        long_ago = time.time() - WHEN_COMPLETED_S
        watched = [
            one.study
            for one in drafts
            if is_urgent or one.status != "COMPLETED" or (one.checked_at or 0) < long_ago
        ]
        ordered = paying.studies_with_orders(self._database)
        if not (watched or ordered) or not (is_urgent or self._take_turn()):
            return
        for name in watched:
            with self._logged(f"Keeping {name} in step"):
                ProlificStudy(self._catalogue, name).sync()
        for name in ordered:
            with self._logged(f"Paying in {name}"):
                paying.carry_out(Api(), self._database, name)

    def _take_turn(self) -> bool:
        """So that several processes do not multiply the calls. Overlapping is safe all the same."""
        turn = {"name": "prolific_turn", "value": str(int(time.time() // EVERY_S))}
        taken = (
            update(settings).filter_by(name=turn["name"]).where(settings.c.value != turn["value"])
        )
        with self._database.write() as connection:
            connection.execute(insert_if_new(connection, settings), turn | {"value": ""})
            return bool(connection.execute(taken.values(value=turn["value"])).rowcount)

    @contextmanager
    def _logged(self, work: str) -> Iterator[None]:
        """A fault is logged once while it lasts, and the work is tried again."""
        try:
            yield
        except Exception as error:
            if self._last_fault.get(work) != (fault := type(error).__name__):
                self._last_fault[work] = fault
                # Not Prolific's own words, which can quote an ID.
                log.error("%s failed: %s", work, fault, exc_info=not isinstance(error, UserError))
        else:
            self._last_fault.pop(work, None)
