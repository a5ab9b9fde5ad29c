"""Backups, restored into either kind of database."""

import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import delete, insert, update

from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.storage import backup as backups
from categorylab.experiment_server.storage import tables
from categorylab.experiment_server.storage.backup import backup, restore
from categorylab.experiment_server.storage.database import open_database
from categorylab.experiment_server.storage.keys import secret_key
from tests import postgres
from tests.people import Person, rows
from tests.processes import categorylab, wait_until
from tests.studies import short_lines


@pytest.fixture(params=["to-sqlite", "to-postgres"])
def empty_url(request, tmp_path):
    if request.param == "to-sqlite":
        yield f"sqlite:///{tmp_path}/restored.sqlite"
    else:
        with postgres.scratch_database(request.getfixturevalue("postgres_server")) as url:
            yield url


def everything(url):
    with closing(open_database(url)) as database:
        return {table.name: rows(database, table) for table in tables.metadata.sorted_tables}


def test_a_restored_backup_is_equal_and_the_study_goes_on(
    app, database, database_url, empty_url, make_app, monkeypatch
):
    monkeypatch.setattr(backups, "PAGE_ROWS", 5)
    short_lines()
    finished = Person(app, "short", "?id=first").start().until("demographics")
    finished.respond({"comments": 'tab\t, "quote", \\N and 🦐'}).finish()
    halfway = Person(app, "short", "?id=second").start().until("test").respond(rt_ms=0.1 + 0.2)
    erased = Person(app, "short", "?id=erased-person").start().finish()
    secret_key(database, "preview")
    with database.write() as connection:
        connection.execute(delete(tables.sessions).filter_by(id=erased.session.id))
        entry = {"study": "short", "action": "erased", "detail": "p00003", "at": 1.5}
        connection.execute(insert(tables.audit), entry)

    assert backup("kept/backup", database_url) == (2, len(finished.trials) + len(halfway.trials))
    (file,) = Path("kept").iterdir()
    written = file.read_bytes()
    assert file.stat().st_mode & 0o077 == 0
    assert b"second" in written and b"erased-person" not in written
    restore(file, empty_url)
    assert list(Path("kept").iterdir()) == [file] and file.read_bytes() == written
    assert everything(empty_url) == everything(database_url)

    restored = make_app(empty_url)
    returner = Person(restored, "short", "?id=second")
    returner.token = halfway.token
    assert returner.arrive().step == halfway.step
    assert [row.trial for row in returner.finish().trials] == list(
        range(1, len(halfway.trials) + 3)
    )
    assert returner.session.passed
    short_lines(quota=5)
    assert Person(restored, "short").start().finish().session.id == 4
    with restored.extensions["catalogue"].database.write() as connection:
        connection.execute(insert(tables.audit), entry)


def test_a_backup_is_consistent_while_people_answer(app, database_url):
    short_lines()
    Person(app, "short").start().finish()
    stop = threading.Event()

    def take_part():
        while not stop.is_set():
            Person(app, "short").start().until("demographics", lambda _: "B")

    crowd = threading.Thread(target=take_part)
    crowd.start()
    try:
        sizes = []
        while len(set(sizes)) < 4:
            assert crowd.is_alive()
            sizes.append(backup(f"backup{len(sizes)}", database_url).n_trials)
    finally:
        stop.set()
        crowd.join()
    for number, size in enumerate(sizes):
        with closing(sqlite3.connect(f"backup{number}")) as file:
            assert file.execute("SELECT sum(n_trials) FROM sessions").fetchone() == (size,)


def test_restore_refuses_a_database_with_data(app, database_url):
    short_lines()
    categorylab("backup", "-o", "backup", "--database", database_url)
    Person(app, "short").start().finish()
    before = everything(database_url)
    done = categorylab("restore", "backup", "--database", database_url, ok=False)
    assert "already holds data" in done.stderr
    assert everything(database_url) == before


def test_a_server_that_has_only_started_can_be_restored_into(make_app, sqlite_url, empty_url):
    short_lines()
    source, target = make_app(sqlite_url), make_app(empty_url)
    Person(source, "short").start()
    _, own_key = (secret_key(app.extensions["catalogue"].database, "k") for app in (source, target))
    backup("backup", sqlite_url)
    assert restore("backup", empty_url).n_sessions == 1
    assert secret_key(target.extensions["catalogue"].database, "k") == own_key


def test_a_restore_that_fails_halfway_leaves_nothing(make_app, sqlite_url, postgres_url):
    short_lines()
    app = make_app(sqlite_url)
    Person(app, "short").start().finish()
    with app.extensions["catalogue"].database.write() as connection:
        connection.execute(update(tables.trials).values(choice="PostgreSQL refuses \0"))
    backup("backup", sqlite_url)
    with pytest.raises(UserError, match="Cannot write the trials"):
        restore("backup", postgres_url)
    assert not any(everything(postgres_url).values())


def test_a_backup_overwrites_nothing(make_app, sqlite_url):
    make_app(sqlite_url)
    Path("backup").write_text("last week's")
    with pytest.raises(UserError, match="overwrites nothing"):
        backup("backup", sqlite_url)
    assert Path("backup").read_text() == "last week's"


@pytest.mark.parametrize("kept", [slice(0), slice(50, None), slice(-8192), slice(-10)])
def test_a_file_that_is_no_whole_backup_is_refused(make_app, sqlite_url, kept):
    short_lines()
    Person(make_app(sqlite_url), "short").start().finish()
    backup("backup", sqlite_url)
    Path("backup").write_bytes(Path("backup").read_bytes()[kept])
    with pytest.raises(UserError, match="as a backup of categorylab"):
        restore("backup")
    assert not Path("categorylab-data").exists()


@pytest.mark.parametrize("command", ["backup('kept/second', url)", "restore('kept/first')"])
@pytest.mark.parametrize("power_cut", [False, True])
def test_a_killed_backup_or_restore_leaves_no_ids(
    make_app, sqlite_url, tmp_path, monkeypatch, command, power_cut
):
    short_lines()
    Person(make_app(sqlite_url), "short", "?id=secret-id").start()
    backup("kept/first", sqlite_url)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "kept"))
    script = f"""
import os, sys
from categorylab.experiment_server.storage import backup as module, scratch
url = sys.argv[1]
module._contents = lambda copy: os.kill(os.getpid(), 9)
if {power_cut}:
    scratch._JANITOR = ""
module.{command}
"""
    environment = os.environ | {"TMPDIR": str(tmp_path / "kept")}
    killed = subprocess.run([sys.executable, "-c", script, sqlite_url], env=environment)
    assert killed.returncode == -9
    if power_cut:
        assert b"secret-id" in next(Path("kept").rglob("copy")).read_bytes()
        backup("kept/third", sqlite_url)
        Path("kept/third").unlink()
    wait_until(lambda: os.listdir("kept") == ["first"], 10)  # noqa: PTH208
