"""Export, loading, backup and restore, on a usual study and on a million trials."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Table, func, insert, literal, select

from benchmarks.results import Result, best_of
from categorylab.experiment_server.export import load_study
from categorylab.experiment_server.simulation.run import simulate
from categorylab.experiment_server.storage.database import open_database
from categorylab.experiment_server.storage.tables import events, sessions, trials
from tests import postgres

STUDY = "plankton-probabilistic"
DISTINCT_PEOPLE = 30


def grow(url: str, people: int = 0, rows: int = 0) -> int:
    """Copy the first simulated people until there are enough, and return the number of trials."""
    with closing(open_database(url)) as database, database.write() as connection:
        while True:
            totals = select(func.count(), func.sum(sessions.c.n_trials))
            have, n_rows = connection.execute(totals).one()
            if have >= people and n_rows >= rows:
                return n_rows

            def copy(table: Table, key: str, shift: int = have, **changed: object) -> None:
                own = table.c[key]
                values = {c.name: c for c in table.c if c.name != "id"} | {key: own + shift}
                values |= changed
                originals = select(*values.values()).where(own <= DISTINCT_PEOPLE)
                connection.execute(insert(table).from_select(list(values), originals))

            copy(sessions, "id", token_hash=sessions.c.token_hash + str(have))
            # Simulated people have no times, and real ones' take longer to read and write.
            rt_ms = literal(400.1) + trials.c.trial * 37 % 1000
            copy(trials, "session_id", rt_ms=rt_ms, previous_feedback_ms=rt_ms / 9)
            copy(events, "session_id")


def whole_command(*arguments: object) -> tuple[float, float]:
    """Its wall-clock seconds and its peak memory in MB."""
    # A child's peak counts the process that it was forked from, so a small one stands between.
    measure = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-m", "categorylab", *map(str, arguments)]
    start = time.perf_counter()
    peak = int(subprocess.check_output([sys.executable, "-c", measure, *command]))
    return time.perf_counter() - start, peak / 1e6 * (1 if sys.platform == "darwin" else 1024)


def on_database(label: str, url: str, folder: Path) -> Iterator[Result]:
    source = (STUDY, "--simulated", "--database", url)
    out = ("-o", folder / "out")
    simulate(STUDY, DISTINCT_PEOPLE, database=url, studies_folder=None)
    note = f"{grow(url):,} trials"
    for file_format in ("csv", "xlsx"):
        seconds, _ = whole_command("export", *source, *out, "--format", file_format)
        yield Result(f"export, 30 people, {file_format}, {label}", seconds, "s", note=note)

    note = f"{grow(url, people=300):,} trials"
    seconds = best_of(lambda: load_study(STUDY, url, simulated=True))
    yield Result(f"load_study, 300 people, {label}", seconds, "s", note=note)
    seconds = best_of(lambda: whole_command("fit", *source, *out, "--model", "disc-lm"), 2)
    yield Result(f"fit disc-lm, 300 stored people, {label}", seconds, "s", 2.5, note=note)

    note = f"{grow(url, people=500):,} trials"
    seconds, _ = whole_command("report", *source, "-o", folder / "report.html")
    yield Result(f"report, 510 stored people, {label}", seconds, "s", 10, note=note)

    note = f"{grow(url, rows=1_000_000):,} trials"
    for file_format in ("csv", "parquet"):
        seconds, megabytes = whole_command("export", *source, *out, "--format", file_format)
        what = f"export, a million trials, {file_format}, {label}"
        yield Result(what, seconds, "s", 10, note=note)
        yield Result(f"{what}: memory", megabytes, "MB", 300)
    seconds, _ = whole_command("backup", "-o", folder / f"{label}.backup", "--database", url)
    yield Result(f"backup, a million trials, {label}", seconds, "s", note=note)


def run() -> list[Result]:
    results: list[Result] = []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        urls = {"SQLite": [f"sqlite:///{folder}/{name}.sqlite" for name in ("live", "restored")]}
        server = os.environ.get("CATEGORYLAB_TEST_POSTGRES")
        if server or postgres.programs():
            server = server or stack.enter_context(postgres.Cluster()).url
            scratch = (postgres.scratch_database(server) for _ in range(2))
            urls["PostgreSQL"] = list(map(stack.enter_context, scratch))
        else:
            results.append(Result("export, PostgreSQL", None, "s", note="not installed"))
        for label, (live, empty) in urls.items():
            results += on_database(label, live, folder)
            seconds, _ = whole_command("restore", folder / f"{label}.backup", "--database", empty)
            results.append(Result(f"restore, a million trials, {label}", seconds, "s"))
    return results
