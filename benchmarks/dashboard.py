"""The dashboard's pages on a usual and a large study, and what watching costs participants."""

import asyncio
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, closing
from functools import partial
from itertools import cycle
from tempfile import TemporaryDirectory
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from benchmarks.export import DISTINCT_PEOPLE, STUDY, grow
from benchmarks.results import Result, best_of
from benchmarks.traffic import Guesser, paced
from categorylab.experiment_server.dashboard.access import PASSWORD_VARIABLE
from categorylab.experiment_server.simulation.run import simulate
from categorylab.experiment_server.storage.database import open_database
from tests import postgres
from tests.processes import Server
from tests.researcher import PASSWORD, hidden_fields
from tests.studies import write_study

PEOPLE, SECONDS = 500, 20
STORED = f"/studies/{STUDY}"
PAGES = {
    "studies": "?simulated=1",
    "progress": f"{STORED}?simulated=1",
    "people": f"{STORED}/participants?simulated=1",
    "one session": "/sessions/1",
}


class Browser:
    def __init__(self, server: Server) -> None:
        self.home = f"{server.url}/admin"
        self.opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        self.page = ""
        self.open("/login")
        self.open("/login", password=PASSWORD)

    def open(self, path: str, **form: str) -> None:
        """A form is sent with the hidden fields that it has on the last page."""
        body = urlencode(hidden_fields(self.page, f"/admin{path}") | form).encode()
        with self.opener.open(self.home + path, body if form else None) as response:
            content = response.read()
        if response.headers.get_content_type() == "text/html":
            self.page = content.decode()

    def export(self) -> None:
        self.open(f"{STORED}/data?simulated=1")
        self.open(f"{STORED}/export?simulated=1", format="csv")


def _pages(browser: Browser, size: str) -> Iterator[Result]:
    for name, path in PAGES.items():
        seconds = best_of(partial(browser.open, path), 5)
        yield Result(f"dashboard, {name}, {size}", 1000 * seconds, "ms")
    # A change empties the charts' cache, and leads to the progress page.
    browser.open(PAGES["progress"])
    states = cycle(["paused", "open"])
    seconds = best_of(lambda: browser.open(f"{STORED}/state?simulated=1", state=next(states)), 4)
    yield Result(f"dashboard, progress with new charts, {size}", 1000 * seconds, "ms")
    yield Result(f"dashboard, export download, {size}", best_of(browser.export, 1), "s")


def _p99_ms(server: Server, *chores: Callable[[], object]) -> float:
    """While each chore is done over and over, with a second's rest."""
    over = threading.Event()

    def repeat(chore: Callable[[], object]) -> None:
        while not over.wait(1):
            chore()

    async def take_part(pool: ThreadPoolExecutor) -> list[float]:
        people = [Guesser(server.port, "endless") for _ in range(PEOPLE)]
        for person in people:
            await person.start()
            await person.save_trial()
        running = [pool.submit(repeat, chore) for chore in chores]
        try:
            waits = await paced(people, SECONDS)
        finally:
            over.set()
        for person in people:
            person.close()
        for chore in running:
            chore.result()
        return waits

    with ThreadPoolExecutor() as pool:
        return 1000 * statistics.quantiles(asyncio.run(take_part(pool)), n=100)[-1]


def _on_database(label: str, url: str) -> Iterator[Result]:
    simulate(STUDY, DISTINCT_PEOPLE, database=url)
    with Server(url, env={PASSWORD_VARIABLE: PASSWORD}) as server:
        browser = Browser(server)
        yield from _pages(browser, f"30 people, {label}")
        grow(url, rows=1_000_000)
        yield from _pages(browser, f"a million trials, {label}")
        if label == "PostgreSQL":
            _renumber(url)

        paths = cycle(["/studies/endless", *PAGES.values()])
        what = f"p99 of {PEOPLE} participants, {label}"
        yield Result(f"{what}, unwatched", _p99_ms(server), "ms", 100)
        p99 = _p99_ms(server, lambda: browser.open(next(paths)), Browser(server).export)
        note = "a page a second, and an export of a million trials"
        yield Result(f"{what}, watched", p99, "ms", 100, note=note)

        browser.open("/erase")
        browser.open("/erase", who="sim00002")
        start = time.perf_counter()
        browser.open("/erase/confirmed", who="sim00002")
        yield Result(f"erase, among a million trials, {label}", time.perf_counter() - start, "s")


def _renumber(url: str) -> None:
    """`grow` numbers its sessions itself, and PostgreSQL's sequence must go on after them."""
    with closing(open_database(url)) as database, database.write() as connection:
        connection.exec_driver_sql("SELECT setval('sessions_id_seq', max(id)) FROM sessions")


def run() -> list[Result]:
    with TemporaryDirectory() as folder, chdir(folder):
        write_study("endless", "plankton-probabilistic", {"quota": 2 * PEOPLE})
        results = list(_on_database("SQLite", f"sqlite:///{folder}/live.sqlite"))
        if postgres.programs() is None:
            return [*results, Result("dashboard, PostgreSQL", None, "ms", note="not installed")]
        with postgres.Cluster() as cluster:
            return results + list(_on_database("PostgreSQL", cluster.url))
