"""Clients that stall, as a phone in a tunnel does, hold up nobody else."""

import http.client
import json
import secrets
import socket
import ssl
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from categorylab.experiment_server import limits
from categorylab.experiment_server.simulation.client import Client
from categorylab.experiment_server.storage import tables
from categorylab.experiment_server.storage.database import open_database
from tests.people import rows
from tests.processes import Server, answers, free_port
from tests.server.proxies import caddy, running
from tests.studies import pictures, short_lines

STALLED = [
    b"POST /s/short/respond HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{",
    b"POST /s/short/start HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n9\r\n{",
    b"POST /admin/login HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100000\r\n\r\nc",
]
# The real server, with a route that gives a large file as the dashboard's downloads do.
WITH_A_DOWNLOAD = """
import sys, flask
from categorylab.experiment_server.web import app, server, settings
def load():
    made = app.create_app(settings.Settings())
    made.add_url_rule("/admin/large", "large", lambda: flask.send_file(sys.argv[2]))
    return made
if __name__ == "__main__":
    server.run(load, "127.0.0.1", int(sys.argv[1]))
"""


def status(connection, path, body=None):
    with closing(connection):
        connection.request("GET" if body is None else "POST", path, body)
        return connection.getresponse().status


@pytest.mark.parametrize("behind_caddy", [False, True])
def test_others_are_answered_beside_two_hundred_stalled_requests(sqlite_url, behind_caddy):
    short_lines()
    with Server(sqlite_url) as server, ExitStack() as stack:
        kind, port, options = http.client.HTTPConnection, server.port, {}
        if behind_caddy:
            kind, port = http.client.HTTPSConnection, free_port()
            proxy = caddy({"CATEGORYLAB_DOMAIN": "localhost"}, port, server.port)
            options = {"context": ssl.create_default_context(cafile=stack.enter_context(proxy))}

        def connect():
            return kind("localhost", port, timeout=10, **options)

        for number in range(200):
            stack.enter_context(closing(connect())).send(STALLED[number % 3])
        start = json.dumps({"token": secrets.token_hex(16)}).encode()
        assert status(connect(), "/s/short/start", start) == 200
        assert status(connect(), "/s/short/start", iter([start[:9], start[9:]])) == 200
        assert (
            status(connect(), "/s/short/start", iter([b" " * limits.REQUEST_BYTES, start])) == 413
        )
        for path in ("/s/short", "/admin/login", "/health"):
            assert status(connect(), path) == 200
    assert "Traceback" not in server.log.read_text()


def test_the_general_task_serves_images_and_stores_trials_beside_stalled_requests(database_url):
    pictures()
    with Server(database_url) as server, ExitStack() as stack:
        for number in range(200):
            stalled = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            stalled.sendall(STALLED[number % 3].replace(b"/short/", b"/pictures/"))
        client = stack.enter_context(closing(Client(server.url, "pictures", patience=0)))
        who = {"token": secrets.token_hex(16)}
        reply = client.post("start", who)
        images = [f"{server.url}/s/pictures/images/{image}" for image in reply["images"]]
        assert list(map(answers, images)) == [True, True]
        while reply["screen"] != "done":
            answer = {"response": "1"} if reply["screen"] == "learn" else {}
            reply = client.post("respond", who | {"step": reply["step"], "answer": answer})
    with closing(open_database(database_url)) as database:
        assert [row.trial for row in rows(database, tables.trials)] == [1, 2, 3, 4, 5, 6]


def test_others_are_answered_beside_stalled_downloads():
    with Path("large").open("wb") as file:
        file.truncate(200_000_000)
    Path("script.py").write_text(WITH_A_DOWNLOAD)
    port = free_port()
    command = [sys.executable, "script.py", str(port), Path("large").resolve()]
    with running(command, port, Path("log")), ExitStack() as stack:
        for _ in range(20):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", port), 30))
            client.sendall(b"GET /admin/large HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert client.recv(12) == b"HTTP/1.1 200"
        for path in ("/s/lines-sampling", "/admin/login"):
            assert status(http.client.HTTPConnection("127.0.0.1", port, timeout=10), path) == 200
