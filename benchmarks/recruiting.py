"""Every dashboard page, and a study's life on Prolific's stand-in, with people to be paid."""

import os
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest.mock import patch

import categorylab as cl
from benchmarks.results import Result, at_two_sizes, best_of
from categorylab.experiment_server.prolific import api
from categorylab.experiment_server.web.app import create_app
from categorylab.experiment_server.web.settings import Settings
from tests.prolific import TOKEN, StandIn
from tests.researcher import logged_in
from tests.studies import short_lines

TABS = ["design", "edit", "recruit", "earlier", "prolific", "participants", "data", "audit", "pay"]
PAGES = ["", "/erase", "/sessions/2", "/studies/short", *(f"/studies/short/{tab}" for tab in TABS)]


def _at(people: int) -> Iterator[tuple[str, float]]:
    short_lines(quota=people // 3)
    app = create_app(Settings(None, Path("studies")))
    with StandIn() as prolific, closing(app.extensions["catalogue"].database):
        variables = {api.ADDRESS_VARIABLE: prolific.url, api.TOKEN_VARIABLE: TOKEN}
        with patch.dict(os.environ, variables):
            ids = [f"{n:024x}" for n in range(100 * people)]
            yield "`earlier`, 100 IDs a person", best_of(lambda: cl.earlier("short", ids), 1)
            yield "`preview`", best_of(lambda: cl.preview("short"), 1)
            there = cl.prolific("short")
            yield "`prolific draft`", best_of(lambda: there.draft("https://lab.example", 2, 10), 1)
            yield "`prolific publish`", best_of(there.publish, 1)
            for _ in range(people):
                prolific.submit(prolific.send(app).start().finish())
            yield "`prolific sync`", best_of(there.sync, 1)
            researcher = logged_in(app)
            for page in PAGES:
                yield f"/admin{page}, first visit", best_of(partial(researcher.get, page), 1)
            pay = partial(there.pay, lambda bill: True, bonus="0.50")
            yield "`prolific pay`", best_of(pay, 1)
            assert prolific.approvals.total() == people


def run() -> Iterator[Result]:
    return at_two_sizes(_at)
