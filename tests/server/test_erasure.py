import random
import subprocess
from pathlib import Path

import pytest

import categorylab as cl
from categorylab.experiment_server.dashboard import decisions, erasure
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.recruiting import earlier, rounds
from categorylab.experiment_server.storage import tables
from tests.people import Person, rows
from tests.processes import categorylab
from tests.researcher import alter, hidden_fields, logged_in, name_of, words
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
    bystander = Person(app, "one", "?PROLIFIC_PID=bystander").start().until("demographics")
    bystander.respond({"comments": f"My friend{ID} sent me"}).finish()
    decisions.override(database, first.session.id, False, f"Told us: {COMMENT}")
    decisions.override(database, bystander.session.id, False, f"Sat by {ID.upper()} ({SUBMISSION})")
    earlier.import_ids(database, "lines-sampling", [ID, "someone"])
    rounds.start_round(database, "one", "1", only_included=False)
    return first, bystander


def sqlite_bytes():
    # In another process: closing the file in this one would drop SQLite's locks on it.
    return subprocess.check_output(["cat", *Path().glob("test.sqlite*")]).lower()


def test_the_dashboard_erases_one_person_from_every_study_and_nobody_else(app, database):
    first, bystander = leave_traces(app)
    researcher, kept = logged_in(app), (bystander.trials, bystander.events)
    page = researcher.search("/erase", who=name_of(first)).text
    asked, form = words(page), hidden_fields(page, "/admin/erase/confirmed")
    assert "p00001 in one" in asked
    assert "p00002 in two" in asked
    assert "earlier participants of lines-sampling" in asked
    assert len(rows(database, tables.sessions)) == 3

    assert researcher.post("/erase/confirmed", **form | {"who": "bystander"}).status_code == 409
    researcher.do("/erase/confirmed", **form)
    stored = str([rows(database, table) for table in tables.metadata.sorted_tables]).lower()
    assert not any(trace in stored for trace in (ID, SUBMISSION, COMMENT))
    for table in (tables.trials, tables.events, tables.identities, tables.payments):
        assert {row.session_id for row in rows(database, table)} == {bystander.session.id}
    assert not rows(database, tables.turnaways)
    assert (bystander.trials, bystander.events) == kept
    assert bystander.session.override_reason == "Sat by [erased] ([erased])"
    assert bystander.session.demographics["comments"] == "My friend[erased] sent me"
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
    erasure.erase(database, copied)
    assert copied.encode() not in sqlite_bytes()


def test_erasing_during_a_long_read_says_what_is_left_to_do(make_app, sqlite_url, monkeypatch):
    app = make_app(sqlite_url)
    database = app.extensions["catalogue"].database
    leave_traces(app)
    monkeypatch.setattr(erasure, "PATIENCE_S", 0)
    with database.read() as reading, pytest.raises(UserError, match="erase --compact"):
        erasure.find_person(reading, ID)
        erasure.erase(database, ID)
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


def test_a_short_id_is_one_persons_in_one_study_and_rewrites_no_text(app, database, database_url):
    _, stranger = (Person(app, study, "?id=2").start().finish() for study in ("one", "two"))
    other = Person(app, "one", "?id=3").start().finish()
    decisions.override(database, other.session.id, False, "Failed 2 of 2 checks")
    earlier.import_ids(database, "two", ["2"])
    with pytest.raises(UserError, match="several people"):
        cl.erase("2", database=database_url)
    assert cl.erase("p00001", database=database_url) == ["p00001"]
    assert stranger.trials and rows(database, tables.earlier_participants)
    assert other.session.override_reason == rows(database, tables.audit)[0].detail
    assert other.session.override_reason == "Failed 2 of 2 checks"


def test_erasure_changes_no_paid_total(app, database):
    researcher = logged_in(app)
    for name in ("paid-1", "paid-2", "by-hand", "unpaid"):
        Person(app, "one", f"?PROLIFIC_PID={name}").start().finish()
        if name == "paid-2":
            rounds.mark_round_paid(database, "one", rounds.start_round(database, "one", "1.25"))
    researcher.do("/sessions/3/paid", paid="yes")
    for name in ("paid-1", "paid-2", "by-hand"):
        erasure.erase(database, name)
        page = researcher.read("/studies/one/pay")
        assert "Round 1 Paid 2 people, with bonuses of 2.50 in all" in page
        assert "Prolific 4 3" in page
    assert rounds.start_round(database, "one") == 2


def test_postgresqls_tables_keep_no_byte_of_the_person(make_app, postgres_url, monkeypatch):
    app = make_app(postgres_url)
    database = app.extensions["catalogue"].database
    leave_traces(app)

    def stored():
        files = "SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class"
        own = "relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i')"
        with database.engine.connect() as connection:
            connection.exec_driver_sql("CHECKPOINT")
            return b"".join(connection.exec_driver_sql(f"{files} WHERE {own}").scalars()).lower()

    monkeypatch.setattr(erasure, "PATIENCE_S", 0)
    with database.read() as reading, pytest.raises(UserError, match="erase --compact"):
        erasure.find_person(reading, ID)
        erasure.erase(database, ID)
    assert ID.encode() in stored()
    cl.erase(database=postgres_url)
    assert b"bystander" in stored()
    assert not any(trace.encode() in stored() for trace in (ID, SUBMISSION, COMMENT))


def test_erasing_points_out_a_bonus_that_is_still_owed(app):
    researcher = logged_in(app)
    alter(Person(app, "one").start().finish(), bonus_cents=40)
    for path in ("paid", "bonus"):
        assert "not marked as paid" in researcher.search("/erase", who="p00001").text
        researcher.do(f"/sessions/1/{path}", paid="yes")
    assert "not marked as paid" not in researcher.search("/erase", who="p00001").text
