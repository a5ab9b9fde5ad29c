"""What the server is measured against: a bare Flask endpoint, and psiTurk."""

import json
import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from flask import Flask, request
from sqlalchemy import Column, Integer, MetaData, Table, Text

from benchmarks.traffic import Connection
from categorylab.experiment_server.storage.database import open_database
from categorylab.experiment_server.web.lanes import in_lanes
from categorylab.experiment_server.web.server import run
from tests.processes import answers, free_port, wait_until

TRIAL = {"phase": "learn", "stimulus": "010", "category": "B", "choice": "A", "rt": 812.4}


def bare_app(url: str) -> Flask:
    """One durable INSERT a request, on our own server and database settings."""
    table = Table(
        "bare",
        MetaData(),
        Column("person", Text, primary_key=True),
        Column("trial", Integer, primary_key=True),
        Column("data", Text),
    )
    app, database, add = Flask(__name__), open_database(url, create=True), table.insert()
    with database.write() as connection:
        table.create(connection)

    @app.post("/trial")
    def save() -> dict[str, bool]:
        with database.write() as connection:
            connection.execute(add, request.get_json())
        return {"stored": True}

    app.add_url_rule("/", "ready", lambda: "ready")
    app.wsgi_app = in_lanes(app.wsgi_app)
    return app


class BareSaver(Connection):
    def __init__(self, port: int) -> None:
        super().__init__(port)
        self.row = {"person": secrets.token_hex(16), "trial": 0, "data": json.dumps(TRIAL)}

    async def save_trial(self) -> None:
        self.row["trial"] += 1
        await self.request("POST", "/trial", json.dumps(self.row).encode())


class PsiturkSaver(Connection):
    """psiTurk's browser script sends the whole record so far with every save."""

    def __init__(self, port: int, trials_so_far: int) -> None:
        super().__init__(port)
        self.worker = f"debug{secrets.token_hex(4)}"
        row = {
            "uniqueid": f"{self.worker}:debugA",
            "dateTime": 1_800_000_000_000,
            "trialdata": TRIAL,
        }
        data = [row | {"current_trial": number} for number in range(trials_so_far)]
        record = {"currenttrial": trials_so_far, "data": data, "questiondata": {}, "eventdata": []}
        self.body = json.dumps(record).encode()

    async def start(self) -> None:
        query = f"hitId=debugH&assignmentId=debugA&workerId={self.worker}&mode=debug"
        await self.request("GET", f"/exp?{query}")

    async def save_trial(self) -> None:
        reply = await self.request("PUT", f"/sync/{self.worker}:debugA", self.body)
        if b"user data saved" not in reply:
            raise RuntimeError(f"psiTurk did not save: {reply!r}")


@contextmanager
def _running(command: list, port: int, **options: object) -> Iterator[int]:
    process = subprocess.Popen(
        command, start_new_session=True, stdout=subprocess.DEVNULL, **options
    )
    try:
        wait_until(lambda: answers(f"http://127.0.0.1:{port}/"))
        yield port
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def bare_flask(url: str) -> Iterator[int]:
    port = free_port()
    command = [sys.executable, "-m", "benchmarks.peers", url, str(port)]
    with _running(command, port, cwd=Path(__file__).parents[1]):
        yield port


@contextmanager
def psiturk(venv: Path, folder: Path) -> Iterator[int]:
    """Only `psiturk-server` is started: the `psiturk` shell would contact AWS and GitHub."""
    port = free_port()
    env = os.environ | {"AWS_EC2_METADATA_DISABLED": "true", "HOME": str(folder)}
    setup = [venv / "bin" / "psiturk-setup-example"]
    subprocess.run(setup, cwd=folder, env=env, check=True, capture_output=True)
    project = folder / "psiturk-example"
    config = f"[Server Parameters]\nhost = 127.0.0.1\nport = {port}\n"
    (project / "config.txt").write_text(config, encoding="utf-8")
    with _running([venv / "bin" / "psiturk-server"], port, cwd=project, env=env):
        yield port


if __name__ == "__main__":
    run(partial(bare_app, sys.argv[1]), "127.0.0.1", int(sys.argv[2]))
