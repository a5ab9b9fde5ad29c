import random
import subprocess
from pathlib import Path

import pytest

from categorylab.experiment_server.dashboard import decisions, erasure
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.recruiting import earlier, payments
from categorylab.experiment_server.storage import tables
from tests.people import Person, rows
from tests.processes import categorylab
from tests.researcher import logged_in, name_of, words
from tests.studies import short_lines

ID, SUBMISSION, COMMENT = "5f3a9c77e1b2d4a6c8e0f1a3", "6b1d0e2f4a6c8e0a2c4e6a8c", "my own words"


@pytest.fixture(autouse=True)
def two_studies():
    for name in ("one", "two"):
        short_lines(name, recruiting={"related_studies": []})


def leave_traces(app):
    """One person's marks in every table that can hold any, and a bystander."""
    database = app.extensions["catalogue"].database
    first = Person(app, "one", f"?PROLIFIC_PID={ID}&SESSION_ID={SUBMISSION}")
    first.send("leave", link=first.link, reason="unsuitable_device")
    first.start().until("demographics").respond({"comments": COMMENT}).finish()
    Person(app, "two", f"?PROLIFIC_PID={ID.upper()}").start().until("test")
    bystander = Person(app, "one", "?PROLIFIC_PID=bystander").start().finish()
    decisions.override(database, first.session.id, False, f"Told us: {COMMENT}")
    decisions.override(database, bystander.session.id, False, f"Sat by {ID.upper()} ({SUBMISSION})")
    earlier.import_ids(database, "lines-sampling", [ID, "someone"])
    payments.start_round(database, "one", "1", only_included=False)
    return first, bystander


def sqlite_bytes():
    # In another process: closing the file in this one would drop SQLite's locks on it.
    return subprocess.check_output(["cat", *Path().glob("test.sqlite*")]).lower()


def test_the_dashboard_erases_one_person_from_every_study_and_nobody_else(app, database):
    first, bystander = leave_traces(app)
    researcher, kept = logged_in(app), (bystander.trials, bystander.events)
    asked = words(researcher.post("/erase", who=name_of(first)).text)
    assert "p00001 in one" in asked
    assert "p00002 in two" in asked
    assert "earlier participants of lines-sampling" in asked
    assert len(rows(database, tables.sessions)) == 3

    researcher.do("/erase", who=name_of(first), confirmed="yes")
    stored = str([rows(database, table) for table in tables.metadata.sorted_tables]).lower()
    assert not any(trace in stored for trace in (ID, SUBMISSION, COMMENT))
    for table in (tables.trials, tables.events, tables.identities, tables.payments):
        assert {row.session_id for row in rows(database, table)} == {bystander.session.id}
    assert not rows(database, tables.turnaways)
    assert (bystander.trials, bystander.events) == kept
    assert bystander.session.override_reason == "Sat by [erased] ([erased])"
    assert [row.recruiter_id for row in rows(database, tables.earlier_participants)] == ["someone"]
    assert "Erased p00001" in researcher.read("/studies/one/audit")
    assert first.post("respond", step=0).status_code == 404
    assert Person(app, "one").start().session.id == 4


def test_no_byte_of_the_person_stays_in_sqlites_files_while_the_server_runs(make_app, sqlite_url):
    app = make_app(sqlite_url)
    leave_traces(app)
    assert ID.encode() in sqlite_bytes()
    categorylab("erase", ID, "--database", sqlite_url, input="n\n", ok=False)
    assert len(rows(app.extensions["catalogue"].database, tables.sessions)) == 3

    categorylab("erase", ID, "--database", sqlite_url, input="y\n")
    assert not any(trace.encode() in sqlite_bytes() for trace in (ID, SUBMISSION, COMMENT))
    assert b"bystander" in sqlite_bytes()
    assert Person(app, "one").start().finish().session.passed


def test_copies_that_page_splits_left_behind_go_too(make_app, sqlite_url):
    database = make_app(sqlite_url).extensions["catalogue"].database
    chance = random.Random(0)
    ids = [chance.randbytes(12).hex() for _ in range(4000)]
    for start in range(0, len(ids), 50):
        earlier.import_ids(database, "one", ids[start : start + 50])
    with database.engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    content = sqlite_bytes()
    copied = max(ids, key=lambda one: content.count(one.encode()))
    assert content.count(copied.encode()) > 2  # more than its row and its index entry
    with database.read() as connection:
        person = erasure.find_person(connection, copied)
    erasure.erase(database, person)
    assert copied.encode() not in sqlite_bytes()


def test_erasing_during_a_long_read_says_what_is_left_to_do(make_app, sqlite_url, monkeypatch):
    app = make_app(sqlite_url)
    database = app.extensions["catalogue"].database
    leave_traces(app)
    monkeypatch.setattr(erasure, "PATIENCE_S", 0)
    with database.read() as reading, pytest.raises(UserError, match="erase --compact"):
        erasure.erase(database, erasure.find_person(reading, ID))
    assert ID.encode() in sqlite_bytes()
    categorylab("erase", "--compact", "--database", sqlite_url)
    assert ID.encode() not in sqlite_bytes()


def test_a_name_that_could_mean_several_people_erases_nobody(make_app, sqlite_url):
    app = make_app(sqlite_url)
    database = app.extensions["catalogue"].database
    for link in ("", "?id=p00001", "?id=1234", "?survey_code=1234"):
        Person(app, "one", link).start()

    def erase(*arguments, ok=True):
        return categorylab("erase", *arguments, "--yes", "--database", sqlite_url, ok=ok).stderr

    assert "several people" in erase("p00001", ok=False)
    assert "plain: p00003 in one; sona: p00004 in one" in erase("1234", ok=False)
    assert "Nobody has" in erase("sim00001", ok=False)
    erase("1234", "--as", "sona")
    erase("p00001", "--as", "participant")
    assert [session.id for session in rows(database, tables.sessions)] == [2, 3]
