"""Real `categorylab` processes."""

import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

COMMAND = [sys.executable, "-m", "categorylab"]
# Otherwise each process would compile the package anew, which an installed copy never does.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def categorylab(*arguments, ok=True, **options):
    """Run a command in the current folder; with `ok`, it must succeed."""
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def answers(url):
    with suppress(OSError), urllib.request.urlopen(url, timeout=2):
        return True
    return False


class Server:
    """`categorylab serve` in the current folder. It keeps its port across restarts."""

    def __init__(self, database, *arguments, env=None):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.database = database
        self.log = Path(f"server-{self.port}.log").resolve()
        self.command = [*COMMAND, "serve", "--port", str(self.port), "--database", database]
        self.command += arguments
        self.env = os.environ | (env or {})

    def launch(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command, stdout=log, stderr=log, env=self.env, start_new_session=True
            )

    def wait(self):
        wait_until(lambda: self.process.poll() is not None or answers(f"{self.url}/health"))
        assert self.process.poll() is None, self.log.read_text()
        return self

    def start(self):
        self.launch()
        return self.wait()

    def kill(self):
        """kill -9 of the server and its workers."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        wait_until(self._port_is_free)

    def _port_is_free(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) != 0

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *error):
        self.kill()
