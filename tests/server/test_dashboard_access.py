import os
import pty
import re
import stat
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import update

from categorylab.experiment_server import limits
from categorylab.experiment_server.dashboard import access
from categorylab.experiment_server.storage import tables
from categorylab.experiment_server.storage.database import open_database
from tests.people import Person, rows
from tests.processes import COMMAND, Server, categorylab, free_port
from tests.researcher import PASSWORD, Researcher, csrf_of, give_password, logged_in
from tests.studies import short_lines

ROUTE_VALUES = {
    "name": "short",
    "session_id": 1,
    "number": 1,
    "which": "bonus",
    "choice": "delete",
    "action": "paid",
    "file": "a.png",
    "recruiter": "prolific",
}
FORM = {
    "state": "closed",
    "decision": "exclude",
    "reason": "none",
    "paid": "yes",
    "who": "secret-id",
    "confirmed": "yes",
    "ids": "x",
}


def researcher_routes(app):
    """Every route but the few that are meant for everyone."""
    public = {"static", "health", "home", "admin.static", "admin.login"}
    urls = app.url_map.bind("localhost")
    for rule in app.url_map.iter_rules():
        if rule.endpoint not in public and not rule.rule.startswith("/s/"):
            for method in rule.methods - {"OPTIONS"}:
                values = {name: ROUTE_VALUES[name] for name in rule.arguments} | (
                    rule.defaults or {}
                )
                yield method, urls.build(rule.endpoint, values, method)


def everything(database):
    return {table.name: rows(database, table) for table in tables.metadata.sorted_tables}


def is_in(researcher):
    return researcher.client.get(researcher.home).status_code == 200


@pytest.mark.parametrize("caller", ["no cookie", "own cookie", "logged out", "expired"])
def test_every_researcher_route_refuses_a_caller_without_the_credential(app, database, caller):
    short_lines()
    Person(app, "short", "?PROLIFIC_PID=secret-id").start().finish()
    insider = logged_in(app)
    insider.do("/studies/short/pay", bonus="1")
    client, csrf = app.test_client(), ""
    if caller == "own cookie":
        csrf = csrf_of(client.get("/admin/login"))
    elif caller == "logged out":
        insider.post("/logout")
        client, csrf = insider.client, insider.csrf
    elif caller == "expired":
        with database.write() as connection:
            connection.execute(update(tables.logins).values(expires_at=time.time() - 1))
        client, csrf = insider.client, insider.csrf
    before, routes = everything(database), list(researcher_routes(app))

    assert len(routes) > 30
    for method, url in routes:
        response = client.open(url, method=method, data=FORM | {"csrf": csrf})
        if method == "POST":
            assert response.status_code == 403, url
        else:
            assert (response.status_code, response.location[:13]) == (303, "/admin/login?"), url
        assert "secret-id" not in response.text
    assert everything(database) == before


def test_every_change_needs_the_forms_token(app, database):
    short_lines()
    Person(app, "short", "?PROLIFIC_PID=secret-id").start().finish()
    researcher, other = logged_in(app), logged_in(app)
    before = everything(database)
    posts = [url for method, url in researcher_routes(app) if method == "POST"]
    for url in [*posts, "/admin/login"]:
        for token in ({}, {"csrf": other.csrf}, {"csrf": "é"}):
            response = researcher.client.post(url, data=FORM | {"password": PASSWORD} | token)
            assert response.status_code == 403, url
    assert everything(database) == before


def test_there_is_no_default_password(app):
    for password in ("", "admin", PASSWORD):
        assert Researcher(app).attempt(password).status_code == 403


def test_a_login_gets_a_new_cookie_that_scripts_and_other_paths_cannot_read(make_app, sqlite_url):
    app = make_app(sqlite_url, public_url="https://lab.example/study")
    give_password(app)
    researcher = Researcher(app, "/study")
    before = researcher.client.get("/study/admin/login").headers["Set-Cookie"]
    response = researcher.attempt()
    value, *attributes = response.headers["Set-Cookie"].split("; ")
    assert {"Secure", "HttpOnly", "SameSite=Lax", "Path=/study/admin"} <= set(attributes)
    assert value not in before
    assert value.split("=")[1] not in str(everything(app.extensions["catalogue"].database))
    assert response.location == "/study/admin"
    assert researcher.get("").headers["Cache-Control"] == "no-store"


def test_a_login_leads_on_only_to_the_dashboards_own_pages(make_app, sqlite_url):
    app = make_app(sqlite_url)
    give_password(app)
    own = "/admin/studies/lines-sampling/participants?standing=dropped+out&simulated=1"
    asked = app.test_client().get(own).location.removeprefix("/admin/login")
    assert Researcher(app).attempt(query=asked).location == own
    for foreign in ("//else.example", "https://else.example/admin", "/admin/../..//x", "/admin%0a"):
        assert Researcher(app).attempt(query=f"?next={foreign}").location == "/admin"


def test_wrong_passwords_are_limited_across_servers_but_lock_out_no_known_browser(
    app, make_app, database_url, database
):
    known = logged_in(app)
    known.post("/logout")
    servers = [app, make_app(database_url)]
    with ThreadPoolExecutor(8) as pool:
        attempts = pool.map(lambda n: Researcher(servers[n % 2]).attempt("wrong"), range(24))
        statuses = [response.status_code for response in attempts]
    assert statuses.count(403) == limits.LOGIN_ATTEMPTS
    assert statuses.count(429) == 24 - limits.LOGIN_ATTEMPTS
    assert Researcher(app).attempt().status_code == 429
    assert is_in(known.log_in())
    assert "127.0.0.1" not in str(everything(database))

    long_ago = time.time() - 60 * limits.LOGIN_ATTEMPT_MINUTES - 1
    with database.write() as connection:
        connection.execute(update(tables.login_attempts).values(at=long_ago))
    assert is_in(Researcher(app).log_in())


def test_of_servers_that_start_together_one_makes_the_password(app, database):
    with ThreadPoolExecutor(3) as pool:
        made = pool.map(lambda _: access.generate_password(database, replace=False), range(3))
        (password,) = filter(None, made)
    assert access.password_file(database).read_text(encoding="utf-8") == f"{password}\n"
    assert Researcher(app).attempt(password).status_code == 303


def test_the_first_serve_leaves_the_password_in_a_private_file_and_not_in_the_log(
    make_app, sqlite_url
):
    with Server(sqlite_url) as server:
        log = server.log.read_text(encoding="utf-8")
    file = Path(re.search(r"Password: in (.+)", log)[1])
    password = file.read_text(encoding="utf-8").strip()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert len(password) >= 20
    assert password not in log
    assert not any(password.encode() in one.read_bytes() for one in Path().glob("test.sqlite*"))

    researcher = Researcher(make_app(sqlite_url))
    assert researcher.attempt(password).status_code == 303
    categorylab("password", "--database", sqlite_url)
    assert not is_in(researcher)
    assert researcher.attempt(password).status_code == 403
    assert researcher.attempt(file.read_text(encoding="utf-8").strip()).status_code == 303


def test_a_terminal_is_shown_the_password(sqlite_url):
    with closing(open_database(sqlite_url, create=True)) as database:
        file = access.password_file(database)
    reader, terminal = pty.openpty()
    subprocess.run([*COMMAND, "password", "--database", sqlite_url], stdout=terminal, check=True)
    assert file.read_bytes().strip() in os.read(reader, 4096)
    os.close(reader)
    os.close(terminal)


def test_the_environment_overrides_the_password_and_a_restart_ends_no_login(make_app, sqlite_url):
    app = make_app(sqlite_url)
    database = app.extensions["catalogue"].database
    generated = access.generate_password(database, replace=False)
    with Server(sqlite_url, env={access.PASSWORD_VARIABLE: PASSWORD}) as server:
        assert PASSWORD not in server.log.read_text(encoding="utf-8")
        assert not access.password_file(database).exists()
        assert Researcher(app).attempt(generated).status_code == 403
        researcher = Researcher(app).log_in()
        server.kill()
        server.start()
        assert is_in(researcher)


def test_a_short_password_stops_the_server_from_starting():
    short = os.environ | {access.PASSWORD_VARIABLE: "admin"}
    done = categorylab("serve", "--port", free_port(), ok=False, env=short, timeout=60)
    assert "at least 12 characters" in done.stderr
