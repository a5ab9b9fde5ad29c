"""What the exported tables say."""

import json
import math
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from sqlalchemy import update

from categorylab.analysis.data.trials import keep_included
from categorylab.experiment_server.catalogue.files import read_study
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.export import export_study, load_study, sheet
from categorylab.experiment_server.recruiting.links import preview_key
from categorylab.experiment_server.simulation.population import Population
from categorylab.experiment_server.simulation.run import simulate
from categorylab.experiment_server.storage import tables
from categorylab.experiment_server.storage.keys import secret_key
from tests.people import Person
from tests.researcher import alter, lapse
from tests.studies import SHORT_PLANKTON, short_lines, write_study


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column]


def short_plankton(name="short", **changes):
    design = SHORT_PLANKTON | changes.pop("design", {})
    return write_study(name, "plankton-deterministic", design=design, **changes)


def one_condition(name="only", **more):
    return [{"name": name, "response_type": "choice", "n_examples": 4, **more}]


@pytest.mark.parametrize("page_rows", [1, 1000])
def test_each_trial_is_exported_as_it_was_taken(app, database_url, monkeypatch, page_rows):
    monkeypatch.setattr(sheet, "PAGE_ROWS", page_rows)
    short_plankton()
    first, second = Person(app, "short").start(), Person(app, "short").start()
    taken = {first: [], second: []}
    for number in range(1, 9):
        for offset, person in ((0.25, first), (0.5, second)):
            if person is second and number > 2:
                continue
            person.until("learn")
            stimulus = person.cue()["stimulus"]
            label = "A" if sum(stimulus) in (0, 3) else "B"
            taken[person].append([*stimulus, label, 100 * number + offset])
            # Each request reports the feedback of the trial before it.
            earlier = {"feedback_ms": number - 1 + offset} if number > 1 else {}
            person.respond(rt_ms=100 * number + offset, **earlier)
    first.respond({}, feedback_ms=8.25)

    trials, people = load_study("short", database_url)
    assert list(trials["participant"]) == ["p00001"] * 8 + ["p00002"] * 2
    assert list(trials["trial"]) == [*range(1, 9), 1, 2]
    shown = trials[["x1", "x2", "x3", "choice", "rt_ms"]].to_numpy().tolist()
    assert shown == taken[first] + taken[second]
    assert cells(trials["feedback_ms"]) == [n + 0.25 for n in range(1, 9)] + [1.5, None]
    assert cells(trials["criterion_window"]) == [8] * 8 + [None] * 2
    assert cells(trials["ended_by"]) == ["criterion"] * 8 + [None] * 2
    for name in ("eye", "claw", "tail", "feature_parts", "label_a", "correct", "most_likely"):
        stored = [json.loads(row.details)[name] for row in first.trials + second.trials]
        assert list(trials[name]) == stored
    assert list(people["status"]) == ["finished", "active"]
    assert list(people["n_trials"]) == [8, 2]
    assert keep_included(trials)[1].reasons == {"not finished": 1}


def test_everyone_who_started_has_a_row_with_their_outcome(app, database, database_url):
    short_lines(conditions=one_condition(factors={"examples": "four"}))
    careful = Person(app, "short").start().until("checks")
    careful.respond({name: "1" if v != "1" else "2" for name, v in careful.answer().items()})
    careful.until("demographics").respond({"age": "31", "gender": "woman"}).finish()
    Person(app, "short").start().finish(lambda _: "B")
    Person(app, "short").start()
    Person(app, "short").start().finish().send("withdraw")
    forgiven = Person(app, "short").start().finish(lambda _: "B")
    key = preview_key(secret_key(database, "preview"), "short", "only")
    Person(app, "short", f"?preview={key}").start().finish()
    Person(app, "short").arrive()
    with database.write() as connection:
        decided = update(tables.sessions).filter_by(id=forgiven.session.id)
        connection.execute(decided.values(override=True, started_at=86_400.5, finished_at=86_460))

    trials, people = load_study("short", database_url)
    assert list(people["included"]) == [True, False, False, False, True]
    assert cells(people["exclusion_reason"]) == [None, "accuracy", "not finished", "withdrew", None]
    assert cells(people["rule_accuracy_measured"]) == [1, 0, None, None, 0]
    assert cells(people["rule_accuracy_threshold"]) == [0.8, 0.8, None, None, 0.8]
    assert list(people["decided_by_hand"]) == [False] * 4 + [True]
    assert list(people["check_attempts"]) == [2, 1, 0, 0, 1]
    assert people.loc[0, ["age", "gender", "examples"]].tolist() == [31, "woman", "four"]
    assert people.loc[4, "started_at"] == pd.Timestamp("1970-01-02", tz="UTC")
    assert people.loc[4, "duration_s"] == 59.5
    assert list(trials["participant"].unique()) == ["p00001", "p00002", "p00005"]
    own = trials[trials["participant"] == "p00001"]
    assert list(own["phase"]) == ["study"] * 8 + ["test"] * 3
    tests = own[own["phase"] == "test"]
    assert dict(zip(tests["x1"], tests["choice"], strict=True)) == {
        0.3: "A",
        0.55: "A",
        0.8: "B",
    }


def test_someone_without_trials_gives_an_empty_trial_table(app, database_url):
    short_lines()
    Person(app, "short").start()
    assert export_study("short", "out", database_url).n_trials == 0
    assert {"participant", "x1", "choice"} < set(pd.read_csv("out/trials.csv"))
    assert len(pd.read_csv("out/participants.csv")) == 1


def test_other_thresholds_change_the_export_and_store_nothing(app, database_url):
    short_lines(conditions=one_condition(response_type="rating"))
    Person(app, "short").start().finish(lambda _: 75)
    trials, people = load_study("short", database_url, exclusion={"accuracy": "0.7"})
    assert trials["included"].all()
    assert people.loc[0, ["rule_accuracy_measured", "rule_accuracy_threshold"]].tolist() == [
        0.75,
        0.7,
    ]
    assert not load_study("short", database_url)[0]["included"].any()
    with pytest.raises(UserError, match=r"acuracy.*accuracy=0\.8"):
        load_study("short", database_url, exclusion={"acuracy": 0.7})


def test_simulated_people_stay_apart_and_carry_their_model(app, database_url):
    short_plankton()
    with pytest.raises(UserError, match="neither has any other study"):
        load_study("short", database_url)
    simulate("short", 2, Population("disc-lm", {"pi": 0.5, "delta": (1, 3)}), database=database_url)
    with pytest.raises(UserError, match=r"2 simulated\. Add `simulated=True`"):
        load_study("short", database_url)
    with pytest.raises(UserError, match="These studies have participants: short"):
        load_study("shrot", database_url)
    Person(app, "short").start().finish()

    real, simulated = (load_study("short", database_url, flag) for flag in (False, True))
    assert set(real[0]["participant"]) == {"p00003"}
    assert set(simulated[0]["participant"]) == {"sim00001", "sim00002"}
    assert simulated[0]["simulated"].all() and not real[0]["simulated"].any()
    assert list(simulated[1]["simulated_model"]) == ["disc-lm"] * 2
    assert list(simulated[1]["true_pi"]) == [0.5, 0.5]
    assert simulated[1]["true_delta"].between(1, 3).all()
    assert simulated[1]["true_delta"].nunique() == 2


def test_a_study_that_changed_between_versions_exports_whole(app, database_url):
    two_features = [{"stimulus": "00", "p": 0.5, "p_a": 1}, {"stimulus": "10", "p": 0.5, "p_a": 0}]
    named = [{"name": "old", "quota": 9, "factors": {"step": "first", "stage": "early"}}]
    short_plankton(design={"environment": two_features}, conditions=named)
    Person(app, "short").start().finish()
    short_lines(conditions=one_condition(factors={"story": "none"}))
    Person(app, "short").start().finish()
    short_plankton()
    Person(app, "short").start().finish()

    export_study("short", "out", database_url)
    trials = pd.read_csv("out/trials.csv")
    assert list(trials["trial"]) == [*range(1, 9), *range(1, 12), *range(1, 9)]
    firsts = trials[trials["trial"] == 1]
    assert list(firsts["study_version"]) == [1, 2, 3]
    assert firsts["design"].nunique() == 3
    assert firsts[["x1", "x2", "x3"]].notna().sum(axis=1).tolist() == [2, 1, 3]
    assert cells(firsts["factor_step"]) == ["first", None, None]
    assert cells(firsts["factor_stage"]) == ["early", None, None]
    assert cells(firsts["story"]) == [None, "none", None]
    assert list(firsts["eye"].notna()) == [True, False, True]
    assert list(firsts["drawn_value"].notna()) == [False, True, False]
    assert firsts["label_a"].notna().all()
    tasks = [tomllib.loads(Path(f"out/study-v{n}.toml").read_text("utf-8")) for n in (1, 2, 3)]
    assert [one["task"] for one in tasks] == ["plankton", "lines", "plankton"]


@pytest.mark.parametrize("base", ["lines-generalization", "plankton-probabilistic"])
def test_the_exported_definition_is_a_study_file_of_the_same_study(make_app, sqlite_url, base):
    original = read_study(write_study("own", base))
    Person(make_app(sqlite_url), "own").start()
    export_study("own", "out", sqlite_url)
    assert read_study(Path("out/study-v1.toml")) == original


def test_events_are_exported_in_order(app, database_url):
    short_lines()
    person = Person(app, "short").start()
    person.respond(events=[{"kind": "viewport", "detail": {"width": 1280.0}}]).arrive()
    export_study("short", "out", database_url)
    events = pd.read_csv("out/events.csv")
    assert events[["participant", "step", "kind"]].to_numpy().tolist() == [
        ["p00001", 0, "viewport"],
        ["p00001", 0, "screen"],
        ["p00001", 1, "resumed"],
    ]
    assert json.loads(events["detail"][0]) == {"width": 1280}
    waited = person.events[-1].at - person.session.started_at
    assert math.isclose(events["elapsed_s"][2], waited, abs_tol=0.001)


def test_an_export_shows_one_moment_while_the_study_runs(app, database_url, monkeypatch):
    monkeypatch.setattr(sheet, "PAGE_ROWS", 1)
    short_plankton()
    _, leaver, slow = (Person(app, "short").start().until("faq") for _ in range(3))

    def meanwhile(done, total):
        if slow.screen != "done":
            slow.finish()
            leaver.send("withdraw")
            Person(app, "short").start().finish()

    export_study("short", "out", database_url, progress=meanwhile)
    assert len(slow.trials) == 8
    assert list(pd.read_csv("out/trials.csv")["trial"]) == [1, 2, 3] * 3
    assert list(pd.read_csv("out/participants.csv")["status"]) == ["active"] * 3
    assert list(pd.read_csv("out/events.csv")["step"]) == [0, 1] * 3


def test_someone_whose_place_lapsed_has_dropped_out(make_app, sqlite_url):
    short_lines()
    app = make_app(sqlite_url)
    lapse(Person(app, "short").start().until("test"))
    alter(Person(app, "short").start(), submission="RETURNED")
    lapse(Person(app, "short").start().finish())
    Person(app, "short").start()
    statuses = list(load_study("short", sqlite_url)[1]["status"])
    assert statuses == ["dropped out", "dropped out", "finished", "active"]
