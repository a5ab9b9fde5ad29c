"""Under load, no acknowledged trial is lost or doubled, and people go on when a fault clears."""

import json
import os
import random
import secrets
import signal
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from categorylab.experiment_server.sessions.messages import Message
from categorylab.experiment_server.simulation.client import Client
from categorylab.experiment_server.storage import tables
from categorylab.experiment_server.storage.database import open_database
from tests import postgres
from tests.needs import unavailable
from tests.people import rows
from tests.processes import Server, answers, categorylab, wait_until
from tests.studies import pictures, write_study

PEOPLE = 12
STUDIES = [("endless", ["left", "right"]), ("pictures", ["1", "2"])]


class Crowd:
    """People who guess without pause, and note every trial that the server acknowledges.

    Half take the plankton task, and half the general one with images.
    """

    def __init__(self, url):
        self.url = url
        self.acknowledged = {secrets.token_hex(16): {} for _ in range(PEOPLE)}
        self.images = set()
        self.stop = threading.Event()

    def take_part(self, token):
        study, buttons = STUDIES[list(self.acknowledged).index(token) % 2]
        with closing(Client(self.url, study)) as client:
            reply = client.post("start", {"token": token})
            self.images.update(reply.get("images", ()))
            while not self.stop.is_set():
                step, is_trial = reply["step"], reply["screen"] == "learn"
                answer = {"response": random.choice(buttons)} if is_trial else {}
                reply = client.post("respond", {"token": token, "step": step, "answer": answer})
                assert reply["step"] == step + 1
                if is_trial:
                    self.acknowledged[token][step] = answer

    def counts(self):
        return [len(trials) for trials in self.acknowledged.values()]

    def wait_for_more(self, amount=50):
        before = sum(self.counts())
        wait_until(lambda: sum(self.counts()) >= before + amount)

    def assert_stalled(self):
        time.sleep(0.5)  # replies that were already on their way
        before = self.counts()
        time.sleep(1.5)
        assert self.counts() == before


@contextmanager
def under_load(database_url):
    write_study("endless", "plankton-probabilistic", design={"max_trials": 10_000})
    pictures(design__phases__learning__blocks=5000)
    with Server(database_url) as server, ThreadPoolExecutor(PEOPLE) as pool:
        crowd = Crowd(server.url)
        visits = [pool.submit(crowd.take_part, token) for token in crowd.acknowledged]
        try:
            wait_until(lambda: all(crowd.counts()))
            yield server, crowd
            before = crowd.counts()
            wait_until(lambda: all(map(int.__gt__, crowd.counts(), before)))
        finally:
            crowd.stop.set()
        for visit in visits:
            visit.result()
        served = [answers(f"{server.url}/s/pictures/images/{image}") for image in crowd.images]
        assert served == [True, True]
    with closing(open_database(database_url)) as database:
        for token, acknowledged in crowd.acknowledged.items():
            (session,) = rows(database, tables.sessions, token_hash=Message(token=token).token_hash)
            stored = rows(database, tables.trials, session_id=session.id)
            assert [trial.trial for trial in stored] == list(range(1, len(acknowledged) + 1))
            assert {trial.step: json.loads(trial.answer) for trial in stored} == acknowledged
    assert not any(token in server.log.read_text() for token in crowd.acknowledged)


@pytest.fixture
def cluster():
    if postgres.programs() is None:
        unavailable("PostgreSQL's server programs are not installed")
    with postgres.Cluster() as own:
        yield own


def family(pid):
    """A process and its children."""
    if not sys.platform.startswith("linux"):
        unavailable("making a disk refuse writes needs Linux")
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True)
    return [pid, *map(int, children.stdout.split())]


def limit_file_size(pids, size, user=None):
    """At 0, the kernel fails every write of these processes to any file."""
    for pid in pids:
        subprocess.run(["prlimit", f"--pid={pid}", f"--fsize={size}:"], user=user)


def test_twenty_kills_of_the_server(database_url):
    with under_load(database_url) as (server, crowd):
        for _ in range(20):
            server.kill()
            server.start()
            crowd.wait_for_more(random.randrange(10, 60))


def test_postgresql_crashes_and_restarts(cluster):
    with under_load(cluster.url) as (server, crowd):
        for _ in range(2):
            cluster.crash()
            crowd.assert_stalled()
            assert not answers(f"{server.url}/health")
            cluster.start()
            crowd.wait_for_more()


def test_sqlites_disk_refuses_writes(sqlite_url):
    with under_load(sqlite_url) as (server, crowd):
        limit_file_size(family(server.process.pid), 0)
        crowd.assert_stalled()
        assert not answers(f"{server.url}/health")
        limit_file_size(family(server.process.pid), "unlimited")
        wait_until(lambda: answers(f"{server.url}/health"))


def test_health_says_soon_that_postgresql_is_frozen(cluster):
    with under_load(cluster.url) as (server, crowd):
        frozen = family(int((cluster.folder / "data" / "postmaster.pid").read_text().split()[0]))
        try:
            for pid in frozen:
                os.kill(pid, signal.SIGSTOP)
            crowd.assert_stalled()
            with pytest.raises(urllib.error.HTTPError, match="503"):
                urllib.request.urlopen(f"{server.url}/health", timeout=6)
        finally:
            for pid in frozen:
                os.kill(pid, signal.SIGCONT)
        wait_until(lambda: answers(f"{server.url}/health"))


def test_postgresqls_disk_refuses_writes(cluster):
    with under_load(cluster.url) as (_, crowd):
        pid_file = cluster.folder / "data" / "postmaster.pid"
        limit_file_size(family(int(pid_file.read_text().split()[0])), 0, cluster.user)
        crowd.assert_stalled()
        wait_until(lambda: not pid_file.exists())  # PostgreSQL gives up when it cannot recover
        cluster.start()


def test_killing_only_the_main_process_frees_the_port(sqlite_url):
    with Server(sqlite_url) as server:
        os.kill(server.process.pid, signal.SIGKILL)
        wait_until(lambda: not answers(f"{server.url}/health"))
        server.kill()
        assert answers(f"{server.start().url}/health")


def test_a_second_server_cannot_share_the_port(sqlite_url):
    with Server(sqlite_url) as server:
        assert "in use" in categorylab("serve", "--port", server.port, ok=False, timeout=60).stderr
        assert f"{server.url}/s/plankton-deterministic" in server.log.read_text()
    assert not Path("categorylab-data/categorylab.sqlite").exists()


def test_a_script_that_serves_runs_once(sqlite_url):
    server = Server(sqlite_url)
    call = f"cl.serve(port={server.port}, database={sqlite_url!r})"
    Path("mine.py").write_text(f"import categorylab as cl\nprint('my script')\n{call}")
    server.command = [sys.executable, "mine.py"]
    with server:
        assert server.log.read_text().count("my script") == 1


def test_a_server_connects_ahead_of_a_rush_but_leaves_most_connections_free(cluster):
    def held(role):
        query = f"SELECT count(*) FROM pg_stat_activity WHERE usename = '{role}'"
        return watcher.exec_driver_sql(query).scalar()

    with closing(open_database(cluster.url)) as database, database.engine.connect() as watcher:
        with Server(cluster.url):
            wait_until(lambda: held("postgres") > 32)
        watcher.exec_driver_sql("CREATE ROLE lab LOGIN CONNECTION LIMIT 5 IN ROLE postgres")
        with closing(open_database(cluster.url.replace("postgres@", "lab@"))) as limited:
            limited.open_connections(4)
            assert held("lab") == 4
            limited.open_connections(32)
            wait_until(lambda: held("lab") == 0)
