"""Durable trials a second, beside a bare Flask endpoint and psiTurk.

psiTurk runs where BENCHMARK_PSITURK names a virtual environment that holds it.
"""

import asyncio
import os
import statistics
import tempfile
from contextlib import chdir
from pathlib import Path

from benchmarks import peers
from benchmarks.results import Result
from benchmarks.traffic import Guesser, flat_out
from tests import postgres
from tests.processes import Server
from tests.studies import write_study

PEOPLE = 32
# Each rate is taken over a stretch of trials around the one that it is named for.
STRETCHES = {10: 20, 50: 60, 400: 60, 1000: 60}
ROUNDS = 3


async def _one_round(port: int, bare_port: int) -> tuple[dict[int, float], float]:
    people = [Guesser(port, "endless") for _ in range(PEOPLE)]
    bare = [peers.BareSaver(bare_port) for _ in range(PEOPLE)]
    await asyncio.gather(*(person.start() for person in people))
    done, ours, theirs = 0, {}, []
    for trial, length in STRETCHES.items():
        await flat_out(people, trial - length // 2 - done)
        ours[trial] = await flat_out(people, length)
        theirs.append(await flat_out(bare, length))
        done = trial + length // 2
    for connection in (*people, *bare):
        connection.close()
    return ours, statistics.median(theirs)


def _rates(url: str, bare_url: str) -> tuple[dict[int, float], float]:
    with Server(url) as server, peers.bare_flask(bare_url) as bare_port:
        rounds = [asyncio.run(_one_round(server.port, bare_port)) for _ in range(ROUNDS)]
    ours = {trial: statistics.median(rates[trial] for rates, _ in rounds) for trial in STRETCHES}
    return ours, statistics.median(bare for _, bare in rounds)


async def _psiturk_rate(port: int, trial: int) -> float:
    people = [peers.PsiturkSaver(port, trial) for _ in range(PEOPLE)]
    for person in people:
        await person.start()
        person.close()
    rate = await flat_out(people, 40)
    for person in people:
        person.close()
    return rate


async def _share_beside_stalled(port: int) -> float:
    people = [Guesser(port, "endless") for _ in range(PEOPLE)]
    await asyncio.gather(*(person.start() for person in people))
    shares = []
    for _ in range(2 * ROUNDS):
        alone = await flat_out(people, 20)
        stalled = [(await asyncio.open_connection("127.0.0.1", port))[1] for _ in range(200)]
        for client in stalled:
            client.write(
                b"POST /s/endless/respond HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\n{"
            )
        await asyncio.sleep(0.3)
        shares.append(await flat_out(people, 20) / alone)
        for client in stalled:
            client.close()
        await asyncio.sleep(0.3)
    for person in people:
        person.close()
    return statistics.median(shares)


def _beside_bare(database: str, ours: dict[int, float], bare: float) -> list[Result]:
    typical = statistics.median(ours.values())
    return [
        Result(f"Durable trials, 32 participants, {database}", typical, "/s"),
        Result(
            f"…over bare Flask, {database}",
            typical / bare,
            "x",
            at_least=0.75,
            note=f"bare: {bare:.0f}/s",
        ),
        Result(f"…trial 1,000 over trial 10, {database}", ours[1000] / ours[10], "x", at_least=0.9),
    ]


def _beside_psiturk(ours: dict[int, float], folder: Path) -> list[Result]:
    if not (venv := os.environ.get("BENCHMARK_PSITURK")):
        return [Result("…over psiTurk", None, "x", note="set BENCHMARK_PSITURK")]
    results = []
    with peers.psiturk(Path(venv), folder) as port:
        for trial, target in ((50, 3), (400, 5)):
            rate = asyncio.run(_psiturk_rate(port, trial))
            what, note = f"…over psiTurk at trial {trial}, SQLite", f"psiTurk: {rate:.0f}/s"
            results.append(Result(what, ours[trial] / rate, "x", at_least=target, note=note))
    return results


def run() -> list[Result]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_study("endless", "plankton-probabilistic", {"quota": 1000})
        ours, bare = _rates(f"sqlite:///{folder}/ours.sqlite", f"sqlite:///{folder}/bare.sqlite")
        results = _beside_bare("SQLite", ours, bare) + _beside_psiturk(ours, Path(folder))
        with Server(f"sqlite:///{folder}/stalled.sqlite") as server:
            share = asyncio.run(_share_beside_stalled(server.port))
        results.append(Result("…beside 200 stalled requests, SQLite", share, "x", at_least=0.9))
        if postgres.programs() is None:
            return [
                *results,
                Result("Durable trials, PostgreSQL", None, "/s", note="not installed"),
            ]
        with postgres.Cluster() as cluster:
            return results + _beside_bare("PostgreSQL", *_rates(cluster.url, cluster.url))
