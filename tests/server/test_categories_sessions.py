"""Sessions of the general task, through the server and into the export."""

import re
import time
from pathlib import Path

import pytest
from PIL import Image

from categorylab.experiment_server.catalogue.files import read_study
from categorylab.experiment_server.catalogue.versions import design_digest
from categorylab.experiment_server.dashboard.curves import curves
from categorylab.experiment_server.dashboard.monitoring import watch
from categorylab.experiment_server.export import export_study, load_study
from categorylab.experiment_server.recruiting.links import preview_key
from categorylab.experiment_server.storage import tables
from categorylab.experiment_server.storage.keys import secret_key
from tests.people import Person, rows
from tests.processes import categorylab
from tests.researcher import logged_in
from tests.studies import built_in, example, pictures


def knowing(stimulus):
    return {0.8: "B", 0.5: "C"}.get(stimulus[0], "A")


def test_no_reply_tells_a_trials_category_before_its_answer(make_app, sqlite_url):
    # Four items look alike and differ in name and category, so any difference is a leak.
    alike = [{"name": f"secret{i}", "x": [0, 0], "category": "AB"[i % 2]} for i in range(4)]
    example("three", design__items__old=alike, design__phases__training__blocks=3)
    person = Person(make_app(sqlite_url), "three").start().until("learn")
    pages = set()
    while person.screen == "learn":
        assert set(person.reply) <= {"step", "screen", "html", "feedback"}
        assert "secret" not in str(person.reply)
        pages.add(person.reply["html"])
        person.respond()
    assert (len(pages), len(person.trials)) == (1, 12)


def test_what_is_shown_is_what_the_export_records(make_app, sqlite_url):
    example("three")
    app, seen = make_app(sqlite_url), []
    for _ in range(8):
        person = Person(app, "three").start().until("learn")
        html = person.reply["html"]
        key, label = re.search(r'data-response="1" data-key="(.)"[^>]*>(\w+)', html).groups()
        radius = float(re.search(r'<circle r="([\d.]+)', html)[1])
        told = re.search(
            r"Category: <strong>(\w+)", person.respond({"response": "1"}).reply["feedback"]
        )
        seen.append((key, label, told[1], pytest.approx(radius, abs=0.01)))
    recorded = []
    for row in (
        load_study("three", sqlite_url)[0].fillna({"reversed_features": ""}).to_dict("records")
    ):
        labels, keys = row["labels"].split(" | "), row["keys"].split()
        chosen, taught = "ABC".index(row["choice"]), "ABC".index(row["category"])
        x = f"x{row['features'].split().index('size') + 1}"
        size = 1 - row[x] if x in row["reversed_features"] else row[x]
        recorded.append((keys[chosen], labels[chosen], labels[taught], 40 * 2.4**size))
    assert recorded == seen


def test_stages_and_timing_land_on_their_own_rows(app, database_url):
    example("three", conditions__1__quota=0)
    done, leaves = (Person(app, "three").start().until("learn") for _ in range(2))
    while done.screen != "done":
        timing = {"stimulus_ms": float(done.step), "gap_ms": done.step + 0.5, "other": 1.0}
        done.respond(done.answer(knowing), timing=timing)
    leaves.respond()
    trials, _ = load_study("three", database_url)
    training, transfer, unfinished = trials[:8], trials[8:20], trials[20:]
    assert set(zip(training["criterion_met"], training["criterion_window"], strict=True)) == {
        (True, 8)
    }
    assert set(transfer["stage_ended_by"]) == {"completed"}
    assert trials[8:][["criterion_met", "criterion_window"]].isna().all(axis=None)
    assert list(trials["stimulus_ms"][:20]) == list(trials["step"][:20])
    assert list(training["gap_ms"][:7]) == list(training["step"][:7] + 1.5)
    assert transfer["gap_ms"].notna().all()
    assert unfinished[["gap_ms", "stage_ended_by"]].isna().all(axis=None)


def test_a_resumed_step_has_no_response_time_whatever_the_browser_says(app, make_app, database_url):
    example("three")
    person = Person(app, "three").start().until("learn").respond()
    # Another server process resumes it, while this one remembers the session.
    elsewhere = Person(make_app(database_url), "three")
    elsewhere.token = person.token
    elsewhere.arrive()
    person.respond().respond().respond(rt_lost="hidden")
    assert [(trial.rt_ms, trial.rt_lost) for trial in person.trials] == [
        (500, None),
        (None, "reloaded"),
        (500, None),
        (None, "hidden"),
    ]


def test_only_a_trial_with_a_deadline_can_time_out(make_app, sqlite_url):
    example("three")
    person = Person(make_app(sqlite_url), "three").start().until("learn")
    assert person.post("respond", step=person.step, answer={}).status_code == 422


def test_events_are_stored_once_at_their_step_and_never_after_a_withdrawal(app):
    example("three")
    person = Person(app, "three").start().until("learn").respond()
    sent = [{"kind": "blur", "step": 1, "key": "a"}, {"kind": "focus", "step": 900, "key": "b"}]
    for _ in range(2):
        assert person.post("events", events=sent).status_code == 200
    stored = [(event.kind, event.step) for event in person.events if event.kind != "screen"]
    assert stored == [("blur", 1), ("focus", person.step)]
    assert Person(app, "three").post("events", events=sent).status_code == 404
    person.send("withdraw").post("events", events=sent)
    assert person.events == []


def test_a_session_keeps_its_images_through_an_edit_and_a_backup(app, make_app, database_url):
    pictures()
    original = Path("studies/a.png").read_bytes()
    before = Person(app, "pictures").start()
    Image.new("RGB", (20, 20), "teal").save("studies/a.png")
    after = Person(app, "pictures").start()
    (old,) = set(before.reply["images"]) - set(after.reply["images"])
    first, second = rows(app.extensions["catalogue"].database, tables.study_versions)
    assert first.design != second.design

    Path("studies/a.png").unlink()
    assert Person(app, "pictures").start().screen == "paused"
    categorylab("backup", "-o", "copy.sqlite", "--database", database_url)
    categorylab("restore", "copy.sqlite", "--database", "sqlite:///new.sqlite")
    before.client = make_app("sqlite:///new.sqlite").test_client()
    assert old in before.arrive().reply["images"]
    assert before.client.get(f"/s/pictures/images/{old}").data == original

    Path("studies/a.png").write_bytes(original)
    assert Person(app, "pictures").start().screen == "instructions"


def test_an_svg_is_served_in_a_sandbox(make_app, sqlite_url):
    pictures()
    person = Person(make_app(sqlite_url), "pictures").start()
    served = [person.client.get(f"/s/pictures/images/{one}") for one in person.reply["images"]]
    assert {response.mimetype for response in served} == {"image/png", "image/svg+xml"}
    for response in served:
        (policy,) = response.headers.getlist("Content-Security-Policy")
        assert policy.startswith("sandbox; default-src 'none'")
    assert person.client.get("/s/pictures/images/a.png").status_code == 404


def test_an_edit_to_a_spreadsheet_reaches_only_later_sessions(make_app, sqlite_url):
    example("three")
    before = Person(app := make_app(sqlite_url), "three").start()
    Path("studies/new-items.csv").write_text("name,x1,x2\nlater,0,0\n", encoding="utf-8")
    after = Person(app, "three").start()
    before.client = make_app(sqlite_url).test_client()
    for person in (before, after):
        person.finish(knowing)
    items = load_study("three", sqlite_url)[0].groupby("study_version")["item"].agg(set)
    assert (items[1] - items[2], items[2] - items[1]) == ({"n1", "n2"}, {"later"})


def test_the_bonus_is_stored_with_the_last_trial_and_kept_on_withdrawal(app):
    pictures()
    person = Person(app, "pictures").start().until("learn").respond()
    assert person.session.bonus_cents is None
    person.until("debrief")
    assert "<strong>$1.50</strong>" in person.reply["html"]
    assert person.send("withdraw").session.bonus_cents == 150


def test_closing_questions_are_checked(make_app, sqlite_url):
    example("symptoms", demographics=True)
    person = Person(make_app(sqlite_url), "symptoms").start().until("questions")
    for answer in (
        {},
        {"commoner": "3"},
        {"commoner": "1", "x": ""},
        {"commoner": "1", "hard": "0"},
    ):
        assert person.post("respond", step=person.step, answer=answer).status_code == 422
    person.respond({"commoner": "1", "rule": "private"}).respond({"age": "30"})
    assert {
        "question_commoner": "The first",
        "age": 30,
    }.items() <= person.session.demographics.items()
    assert "private" not in str(person.events)


def test_a_story_comes_again_after_a_failed_check(make_app, sqlite_url):
    built_in("plankton-stories", conditions__0__quota=0, conditions__1__quota=0)
    person = Person(make_app(sqlite_url), "plankton-stories").start().until("checks")
    assert "How do the body parts" in person.reply["html"]
    assert person.respond({"q1": "1", "q2": "1"}).screen == "instructions"
    assert "develop together" in person.respond().reply["html"]
    assert person.respond().respond().screen == "familiarisation"


def test_a_line_condition_changes_its_design_and_texts_but_not_the_window(make_app, sqlite_url):
    own = {"design__test_values": [33], "text__question_choice": "Well, {label_a}?", "quota": 9}
    own["design__examples_b"] = list(range(70, 90))
    changes = {f"conditions__0__{key}": value for key, value in own.items()}
    built_in("lines-sampling", **changes, conditions__1__quota=0, conditions__2__quota=0)
    person = Person(make_app(sqlite_url), "lines-sampling")
    before = re.search(r'data-height="\d+"', person.arrive().reply["frame"])[0]
    assert before in person.start().reply["frame"]
    assert "Well, " in person.until("test").reply["html"]
    assert [t.stimulus for t in person.finish().trials if t.phase == "test"] == ["[0.33]"] * 4


def test_an_exported_definition_is_the_same_design(make_app, sqlite_url):
    study = read_study(example("three"))
    Person(make_app(sqlite_url), "three").start()
    export_study("three", "out", sqlite_url)
    assert design_digest(read_study(Path("out/study-v1.toml"))) == design_digest(study)


def test_the_dashboard_shows_the_design_and_a_curve_for_each_stage(make_app, sqlite_url):
    example("three", conditions__1__quota=0, design__phases__training__blocks=3)
    pictures()
    app = make_app(sqlite_url)
    Person(app, "three").start().finish(lambda x: "B")
    catalogue = app.extensions["catalogue"]
    with catalogue.database.read() as connection:
        charts = curves(connection, watch(catalogue, "three", "real", time.time())).charts
    assert {chart.title: chart.series for chart in charts} == {
        "training": {"immediate": [(1, 0.5), (2, 0.5), (3, 0.5)]},
        "transfer": {"immediate": [(1, 0.4), (2, 0.4)]},
    }
    researcher = logged_in(app)
    assert "8 to 12 trials" in researcher.read("/studies/three/design", "phases")
    Person(app, "pictures").start()
    Path("studies/a.png").unlink()  # the stored version then stands in
    assert researcher.get("/studies/pictures/design").text.count('src="data:image/') == 2


def test_only_a_preview_skips_and_it_leaves_nothing_for_good(app, database, monkeypatch):
    pictures()
    link = f"?preview={preview_key(secret_key(database, 'preview'), 'pictures', 'only')}"
    preview = Person(app, "pictures", link).start()
    assert preview.respond({}, skip_to="learning").respond().respond().trials
    Image.new("RGB", (20, 20), "teal").save("studies/a.png")
    real = Person(app, "pictures").start()
    assert real.post("respond", step=0, skip_to="end").status_code == 403
    assert len(rows(database, tables.images)) == 3

    later = time.time() + 3700
    monkeypatch.setattr("time.time", lambda: later)
    Person(app, "pictures").start()
    assert [session.kind for session in rows(database, tables.sessions)] == ["real", "real"]
    assert [version.number for version in rows(database, tables.study_versions)] == [2]
    assert (rows(database, tables.trials), len(rows(database, tables.images))) == ([], 2)
    assert real.finish().session.passed
