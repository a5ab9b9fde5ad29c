"""What a release stored opens whole in every later one. Add a dump for each new schema."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from categorylab.experiment_server.catalogue.versions import Version, design_digest
from categorylab.experiment_server.export import load_study
from categorylab.experiment_server.recruiting.rounds import rounds
from categorylab.experiment_server.storage.tables import study_versions
from tests.people import Person, rows

DUMPS = sorted(Path(__file__).with_name("released").glob("*.sql"))


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Fills the test's database from a dump, and returns its trials of the two papers' tasks."""

    def from_dump(dump):
        with closing(sqlite3.connect(tmp_path / "test.sqlite")) as raw:
            raw.executescript(dump.read_text(encoding="utf-8"))
            (then,) = raw.execute("SELECT max(last_seen_at) FROM sessions").fetchone()
            # The people in the dump come back a minute later, within their time limit.
            monkeypatch.setattr("time.time", lambda: then + 60)
            return raw.execute(
                "SELECT study, session_id, trial, phase, stimulus FROM trials "
                "JOIN sessions ON id = session_id WHERE study IN ('lines', 'plankton')"
            ).fetchall()

    return from_dump


def come_back(app, study, token):
    person = Person(app, study, "?id=under-way")
    person.token = token * 32
    return person.arrive()


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_old_trials_export_and_old_sessions_go_on(dump, load, make_app, sqlite_url):
    before = load(dump)
    app = make_app(sqlite_url)
    # New settings and texts must not make the same study look like another design.
    for row in rows(app.extensions["catalogue"].database, study_versions):
        assert design_digest(Version.from_row(row).study) == row.design
    for study, token in (("lines", "b"), ("plankton", "c")):
        assert come_back(app, study, token).finish().session.passed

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


@pytest.mark.parametrize("dump", DUMPS[1:], ids=lambda dump: dump.stem)
def test_old_images_and_bonuses_are_kept(dump, load, make_app, sqlite_url):
    load(dump)
    app = make_app(sqlite_url)
    person = come_back(app, "pictures", "d")
    drawings = [
        person.client.get(f"/s/pictures/images/{digest}")
        for digest in re.findall(r"'(\w+)','image/", dump.read_text(encoding="utf-8"))
    ]
    assert {one.mimetype for one in drawings} == {"image/png", "image/svg+xml"}

    person.finish(lambda stimulus: "AB"[int(stimulus[0])])
    trials, people = load_study("pictures", sqlite_url)
    # Each of three people saw the two pictures three times, at 0.25 for a right answer.
    assert list(trials.groupby(["participant", "item"]).size()) == [3] * 6
    assert list(people["bonus"]) == [1.5] * 3
    with app.extensions["catalogue"].database.read() as connection:
        assert rounds(connection, "pictures")[1].bonus_list() == "due,1.50\n"
