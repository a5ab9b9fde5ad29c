"""What a release stored opens whole in every later one. Add a dump for each new schema."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from categorylab.experiment_server.catalogue.versions import Version, design_digest
from categorylab.experiment_server.export import load_study
from categorylab.experiment_server.storage.tables import study_versions
from tests.people import Person, rows

DUMPS = sorted(Path(__file__).with_name("released").glob("*.sql"))


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_old_trials_export_and_old_sessions_go_on(
    dump, make_app, sqlite_url, tmp_path, monkeypatch
):
    with closing(sqlite3.connect(tmp_path / "test.sqlite")) as raw:
        raw.executescript(dump.read_text(encoding="utf-8"))
        before = raw.execute(
            "SELECT study, session_id, trial, phase, stimulus FROM trials "
            "JOIN sessions ON id = session_id"
        ).fetchall()
        (then,) = raw.execute("SELECT max(last_seen_at) FROM sessions").fetchone()
    # The people in the dump come back a minute later, within their time limit.
    monkeypatch.setattr("time.time", lambda: then + 60)

    app = make_app(sqlite_url)
    # New settings and texts must not make the same study look like another design.
    for row in rows(app.extensions["catalogue"].database, study_versions):
        assert design_digest(Version.from_row(row).study) == row.design
    for study, token in (("lines", "b"), ("plankton", "c")):
        person = Person(app, study, "?id=under-way")
        person.token = token * 32
        assert person.arrive().finish().session.passed

    lines, people = load_study("lines", sqlite_url, with_ids=True)
    after = {"lines": lines, "plankton": load_study("plankton", sqlite_url)[0]}
    assert len(before) > 20
    for study, session, trial, phase, stimulus in before:
        row = after[study].set_index(["participant", "trial"]).loc[(f"p{session:05}", trial)]
        assert (row["phase"], list(row.filter(regex=r"^x\d"))) == (phase, json.loads(stimulus))
    # The seed must give the same order of test items as it did, or one would come twice.
    for _, tested in lines[lines["phase"] == "test"].groupby("participant"):
        assert sorted(tested["x1"]) == [0.3, 0.55, 0.8]
    assert (people["recruiter_id"][0], people["age"][0]) == ("finished", 30)
