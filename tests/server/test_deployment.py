"""Several processes on one database, and a subpath behind nginx."""

import csv
import io
import json
import sqlite3
import sys
import threading
import urllib.error
import urllib.request
import zipfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from playwright.sync_api import expect

from categorylab.experiment_server.dashboard.access import PASSWORD_VARIABLE
from categorylab.experiment_server.export import load_study
from categorylab.experiment_server.storage.database import open_database
from tests.browser.visit import Visit
from tests.documents import blocks
from tests.processes import Server, answers, categorylab, free_port
from tests.server.proxies import ROOT, nginx, replaced, running
from tests.studies import SHORT_PLANKTON, short_lines, write_study

PASSWORD = "a long enough password"


def post(server, route, **message):
    body = json.dumps({"token": "ab" * 16, **message}).encode()
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(f"{server.url}/s/short/{route}", body, headers)
    with urllib.request.urlopen(request) as response:
        return json.load(response)


def test_servers_that_start_together_migrate_once_and_share_sessions(database_url):
    write_study("short", "plankton-deterministic", design=SHORT_PLANKTON | {"faq_after": 0})
    servers = [Server(database_url, "--workers", str(workers)) for workers in (1, 1, 2)]
    with ExitStack() as stack:
        for server in servers:
            server.launch()
            stack.callback(server.kill)
        for server in servers:
            server.wait()
        reply = post(servers[0], "start")
        for server, next_server in zip(servers * 2, [*servers[1:], servers[0]] * 2, strict=True):
            answer = {"response": "left"} if reply["screen"] == "learn" else {}
            step = reply["step"]
            reply = post(server, "respond", step=step, answer=answer)
            assert reply["step"] == step + 1
            assert post(next_server, "respond", step=step, answer=answer) == reply
    # Six steps: the instructions, the familiarisation and four trials.
    assert list(load_study("short", database_url)[0]["trial"]) == [1, 2, 3, 4]
    for server in servers:
        assert "error" not in server.log.read_text().lower()


def test_opening_a_new_sqlite_file_waits_for_another_process_that_is_opening_it():
    with closing(sqlite3.connect("new.sqlite", check_same_thread=False)) as rival:
        rival.execute("BEGIN IMMEDIATE")
        done = threading.Timer(0.3, rival.commit)
        done.start()
        try:
            with closing(open_database("sqlite:///new.sqlite")) as opened, opened.read() as reading:
                assert reading.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        finally:
            done.join()


@pytest.fixture
def site(sqlite_url):
    """The server behind the documented nginx set-up, and its public address."""
    short_lines()
    (location,) = blocks("deployment.md", "nginx")
    assert location == (ROOT / "deploy/nginx.conf").read_text(encoding="utf-8")
    port = free_port()
    home = f"http://127.0.0.1:{port}/lab/categories"
    with (
        Server(sqlite_url, "--public-url", home, env={PASSWORD_VARIABLE: PASSWORD}) as server,
        nginx(replaced(location, ":8000", f":{server.port}"), port),
    ):
        yield server, home


def test_participants_and_the_dashboard_under_a_subpath(site, open_page):
    server, home = site
    page, failures = open_page(), []
    page.on("response", lambda response: response.status >= 400 and failures.append(response.url))
    Visit(page, f"{home}/s/short?id=private-id").to_test().finish()
    categorylab("simulate", "short", "-n", 2, "--url", home)
    assert list(load_study("short", server.database, True)[1]["status"]) == ["finished"] * 2

    page.goto(f"{home}/admin")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_role("button", name="Log out")).to_be_visible()
    page.locator("a.study", has_text="short").click()
    page.get_by_role("link", name="Data", exact=True).click()
    assert page.url.startswith(f"{home}/admin/")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the export").click()
    with zipfile.ZipFile(download.value.path()) as export:
        people = list(csv.DictReader(io.StringIO(export.read("short/participants.csv").decode())))
    assert [(one["participant"], one["status"]) for one in people] == [("p00001", "finished")]
    assert not failures

    server.kill()
    with pytest.raises(urllib.error.HTTPError, match="502"):
        urllib.request.urlopen(f"{home}/s/short?id=private-id")
    for log in [server.log, *Path("nginx").glob("*.log")]:
        assert "private-id" not in log.read_text(), log


def test_a_script_serves():
    port = free_port()
    script = f"import categorylab as cl; cl.serve(port={port})"
    with running([sys.executable, "-c", script], port, Path("log")):
        assert answers(f"http://127.0.0.1:{port}/s/lines-sampling")
    assert f"Dashboard: http://127.0.0.1:{port}/admin" in Path("log").read_text()
