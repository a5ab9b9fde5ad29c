import mimetypes
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import insert

from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.storage import tables
from categorylab.experiment_server.storage.backup import backup, restore
from categorylab.experiment_server.storage.database import open_database
from tests.people import Person, rows
from tests.studies import short_lines


def test_the_migrations_build_exactly_the_declared_tables(database):
    with database.read() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, tables.metadata) == []


def test_a_failed_transaction_leaves_nothing(database):
    with pytest.raises(ZeroDivisionError), database.write() as connection:
        connection.execute(insert(tables.studies), {"name": "lost", "state": "open"})
        raise ZeroDivisionError
    with database.write() as connection:
        connection.execute(insert(tables.studies), {"name": "kept", "state": "open"})
    assert rows(database, tables.studies) == [("kept", "open")]


def test_a_read_sees_one_moment_and_holds_up_no_writer(database):
    def write():
        with database.write() as connection:
            connection.execute(insert(tables.studies), {"name": "new", "state": "open"})

    with database.read() as connection, ThreadPoolExecutor(1) as pool:
        assert connection.execute(tables.studies.select()).all() == []
        pool.submit(write).result(timeout=10)
        assert connection.execute(tables.studies.select()).all() == []
    assert len(rows(database, tables.studies)) == 1


def test_sqlite_syncs_every_commit_to_disk(sqlite_url):
    with closing(open_database(sqlite_url, create=True)) as database, database.read() as connection:
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2
        assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_a_database_from_a_later_release_is_left_alone(sqlite_url, tmp_path):
    open_database(sqlite_url, create=True).close()
    with closing(sqlite3.connect(tmp_path / "test.sqlite")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UserError, match="Upgrade categorylab"):
        open_database(sqlite_url)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        (None, "There is no database"),
        ("data.sqlite", "must be a URL"),
        ("sqlite://", "in-memory"),
        ("mysql://localhost/x", "not supported"),
    ],
)
def test_an_unusable_database_is_explained_and_not_made(url, cause, tmp_path):
    with pytest.raises(UserError, match=cause):
        open_database(url)
    assert list(tmp_path.iterdir()) == []


def test_serving_a_participant_loads_no_analysis_library():
    script = """
import sys
import time
from categorylab.experiment_server.web.app import create_app
from categorylab.experiment_server.web.app import Settings
client = create_app(Settings()).test_client()
assert client.get("/s/lines-sampling").status_code == 200
assert client.post("/s/lines-sampling/start", json={"token": "a" * 32}).status_code == 200
print(*{"numpy", "pandas", "pingouin", "matplotlib"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""


def test_one_failure_in_a_shared_commit_harms_no_other_write(database):
    def write(number):
        def work(connection):
            connection.execute(insert(tables.studies), {"name": f"{number:02}", "state": "open"})
            time.sleep(0.002)  # lets others queue up behind this one
            return 1 / (number % 7) > 0

        try:
            return database.write_together(work)
        except ZeroDivisionError:
            return False

    with ThreadPoolExecutor(6) as pool:
        acknowledged = list(pool.map(write, range(60)))
    assert acknowledged == [number % 7 > 0 for number in range(60)]
    assert [int(row.name) for row in rows(database, tables.studies)] == [
        n for n in range(60) if n % 7
    ]


@pytest.mark.parametrize(
    ("mishap", "is_rescued"),
    [
        ("rm data/live", True),
        ("rm data/live-wal", True),
        ("rm -r data", True),
        ("mv backup data/live", True),
        ("cp backup data/live", False),
        ("cp early data/live", False),
    ],
)
def test_no_trial_is_acknowledged_into_a_file_that_is_gone(make_app, mishap, is_rescued, caplog):
    short_lines()
    app = make_app("sqlite:///data/live")
    checkpoint = app.extensions["catalogue"].database.compact
    checkpoint(1)
    # In other processes: closing the file in this one would drop SQLite's locks on it.
    subprocess.run(["cp", "data/live", "early"], check=True)
    backup("backup", "sqlite:///data/live")
    checkpoint(1)
    person = Person(app, "short").start().until("test").respond()
    acknowledged, answer = person.trials, person.answer()

    subprocess.run(mishap.split(), check=True)
    for _ in range(2):
        assert person.post("respond", step=person.step, answer=answer).status_code == 503
    assert app.test_client().get("/health").status_code == 503
    assert "was deleted or replaced" in caplog.text
    if is_rescued:
        (rescued,) = Path("data").glob("live-rescued-*")
        restore(rescued, "sqlite:///new")
        with closing(open_database("sqlite:///new")) as database:
            assert rows(database, tables.trials) == acknowledged
    if mishap.startswith("mv"):
        with closing(open_database("sqlite:///data/live")) as replacement:
            assert rows(replacement, tables.sessions) == []


def test_health_fails_on_a_nearly_full_disk(make_app, sqlite_url, monkeypatch):
    assert make_app(sqlite_url).test_client().get("/health").status_code == 200
    monkeypatch.setattr("shutil.disk_usage", lambda folder: SimpleNamespace(free=4096))
    assert make_app(sqlite_url).test_client().get("/health").status_code == 503


def test_scripts_keep_their_type_whatever_the_system_says(make_app, sqlite_url):
    mimetypes.add_type("text/plain", ".js")  # as Windows' registry may
    client = make_app(sqlite_url).test_client()
    for script in ("/static/runner.js", "/admin/static/admin.js"):
        assert client.get(script).mimetype.endswith("/javascript")
