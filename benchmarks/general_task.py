"""Serving the general task: its rate beside the plankton task's, and 2,000 people at once."""

import asyncio
import resource
import statistics
import tempfile
from contextlib import chdir

from benchmarks.results import Result
from benchmarks.traffic import Guesser, TimedGuesser, flat_out, paced
from tests.processes import Server
from tests.studies import built_in, write_study

PEOPLE, TRIALS, ROUNDS = 32, 30, 7
CROWD, SECONDS = 2000, 20
# Eight items that recur, and items that are drawn for each person.
STUDIES = ("six-types", "gratings")


async def _ratios(port: int) -> dict[str, tuple[float, float]]:
    """For each study, its rate and the median of its ratios to the plankton rounds beside it."""
    groups = {name: [TimedGuesser(port, name) for _ in range(PEOPLE)] for name in STUDIES}
    plankton = [Guesser(port, "endless") for _ in range(PEOPLE)]
    everyone = [*plankton, *(person for group in groups.values() for person in group)]
    for person in everyone:
        await person.start()
    rates: dict[str, list[tuple[float, float]]] = {name: [] for name in STUDIES}
    for _ in range(ROUNDS):
        for name, people in groups.items():
            ours = await flat_out(people, TRIALS)
            rates[name].append((ours, ours / await flat_out(plankton, TRIALS)))
    for person in everyone:
        person.close()
    return {
        name: (statistics.median(r for r, _ in own), statistics.median(x for _, x in own))
        for name, own in rates.items()
    }


async def _crowd_p99(port: int) -> float:
    people = [TimedGuesser(port, STUDIES[0]) for _ in range(CROWD)]
    for person in people:
        await person.start()
        await person.save_trial()
        person.close()  # or the server would, while the others start
    waits = await paced(people, SECONDS, every=2)
    for person in people:
        person.close()
    return 1000 * statistics.quantiles(waits, n=100)[-1]


def run() -> list[Result]:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 10_000), most_files))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_study("endless", "plankton-probabilistic", {"quota": 1000})
        for name in STUDIES:
            phase = {"blocks": 100, "catch_trials": 0, "break_every": 10_000}
            changes = {f"design__phases__learning__{key}": value for key, value in phase.items()}
            built_in(name, checks=[], conditions__0__quota=10_000, **changes)
        with Server(f"sqlite:///{folder}/ours.sqlite") as server:
            ratios = asyncio.run(_ratios(server.port))
            p99 = asyncio.run(_crowd_p99(server.port))
    return [
        *(
            Result(f"Trials of {name} over plankton's", x, "x", at_least=0.9, note=f"{rate:.0f}/s")
            for name, (rate, x) in ratios.items()
        ),
        Result("p99 for 2,000 people who answer every 2 s", p99, "ms", at_most=100),
    ]
