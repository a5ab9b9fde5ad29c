"""Each step is stored once, in order, and a bad request changes nothing."""

import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event

from categorylab.experiment_server import limits
from categorylab.experiment_server.storage import tables
from tests.people import Person, rows
from tests.studies import pictures, short_lines, write_study

LEFT, RIGHT = {"response": "left"}, {"response": "right"}


@pytest.fixture
def learner(app):
    return Person(app, "plankton-probabilistic").start().until("learn")


def everything(database):
    return [rows(database, table) for table in tables.metadata.sorted_tables]


def test_one_round_trip_stores_the_trial_and_brings_feedback_and_the_next_stimulus(learner):
    shown = learner.reply
    learner.respond(LEFT, rt_ms=812.5)
    (trial,) = learner.trials
    details = json.loads(trial.details)
    species = (
        details["label_a"] if trial.category == "A" else {"A": "B", "B": "A"}[details["label_a"]]
    )
    assert trial.rt_ms == 812.5
    assert trial.choice == details["label_a"]  # the left button is labelled A
    assert f"This is species {species}." in learner.reply["feedback"]
    assert learner.screen == "learn"
    assert "<svg" in learner.reply["html"]
    assert set(shown) == {"step", "screen", "html"}
    assert "This is species" not in shown["html"] + learner.reply["html"]


def test_a_repeated_request_gets_the_first_answer(learner):
    step = learner.step
    first = learner.respond(LEFT).reply
    assert learner.respond(LEFT, step=step, rt_ms=1.0).reply == first
    latest = learner.respond(RIGHT).reply
    late = learner.respond(LEFT, step=step).reply
    assert (late["feedback"], late["step"]) == (first["feedback"], latest["step"])
    assert [(trial.trial, trial.rt_ms) for trial in learner.trials] == [(1, 500), (2, 500)]


@pytest.mark.parametrize(
    ("study", "buttons"), [("plankton-probabilistic", ["left", "right"]), ("pictures", ["1", "2"])]
)
def test_racing_answers_to_one_step_store_one_trial(app, study, buttons):
    pictures()
    learner = Person(app, study).start().until("learn")

    def send(answer):
        message = {"token": learner.token, "step": learner.step, "answer": answer}
        return app.test_client().post(f"/s/{learner.study}/respond", json=message).status_code

    answers = [{"response": button} for button in buttons] * 6
    with ThreadPoolExecutor(12) as pool:
        statuses = list(pool.map(send, answers))
    (trial,) = learner.trials
    assert statuses == [200 if answer == json.loads(trial.answer) else 409 for answer in answers]


def test_bad_requests_are_refused_with_their_cause_and_change_nothing(learner, database):
    learner.respond(LEFT)
    step, before = learner.step, everything(database)
    for message, status, cause in [
        ({"step": step + 1, "answer": LEFT}, 409, f"at step {step}"),
        ({"step": step - 1, "answer": RIGHT}, 409, "nothing was changed"),
        ({"step": step, "answer": {"response": "A"}}, 422, "left, right"),
        ({"step": step}, 422, "response"),
        ({"step": str(step), "answer": LEFT}, 400, "step"),
        ({"step": 10**30, "answer": LEFT}, 400, "step"),
        ({"step": step, "answer": LEFT, "rt_ms": -1}, 400, "rt_ms"),
        ({"step": step, "answer": LEFT, "rt_ms": float("nan")}, 400, "rt_ms"),
        ({"step": step, "answer": LEFT, "correct": True}, 400, "correct"),
        ({"step": step, "answer": LEFT, "events": [{"kind": "blur"}] * 51}, 400, "events"),
        ({"step": step, "answer": LEFT, "token": "0" * 32}, 404, "token"),
        ({"step": step, "answer": {"response": "x" * limits.REQUEST_BYTES}}, 413, "65536 bytes"),
    ]:
        response = learner.post("respond", **message)
        assert (response.status_code, cause in response.json["message"]) == (status, True), message
    for body in (b"", b"{", b"[]", b"\xff\xfe", b"[" * 5000):
        assert learner.client.post(f"/s/{learner.study}/respond", data=body).status_code == 400
    learner.study = "plankton-deterministic"
    assert learner.post("respond", step=step, answer=LEFT).status_code == 404
    assert everything(database) == before


def test_feedback_time_waits_for_the_next_trial_across_an_interlude(app):
    write_study("faq", "plankton-deterministic", design={"faq_after": 1})
    person = Person(app, "faq").start().until("learn").respond()
    assert person.screen == "faq"
    person.respond(feedback_ms=41.5).respond()
    assert [trial.previous_feedback_ms for trial in person.trials] == [None, 41.5]
    assert person.session.last_feedback_ms is None


def test_the_code_is_released_only_after_the_last_step(app):
    short_lines(recruiting={"plain": {"completed": "WELL-DONE"}})
    person = Person(app, "short").start()
    seen = app.test_client().get("/s/short").text
    while person.screen != "done":
        seen += json.dumps(person.reply)
        assert person.post("respond", step=person.step + 1).status_code == 409
        person.respond()
    assert "WELL-DONE" not in seen
    assert "WELL-DONE" in person.reply["html"]
    assert sum(trial.phase == "test" for trial in person.trials) == 3
    assert person.post("respond", step=person.step).status_code == 409


def test_demographics_are_optional_checked_and_kept_whole(app):
    short_lines()
    person = Person(app, "short").start().until("demographics")
    assert person.session.status == "finished"
    for bad in (
        {"age": "²"},
        {"age": "0"},
        {"gender": "?"},
        {"name": ""},
        {"comments": "x" * 2001},
    ):
        assert person.post("respond", step=person.step, answer=bad).status_code == 422
    comments = 'fun 🦐, "really"\n<b>\x00'
    person.respond({"age": "34", "comments": comments})
    assert person.session.demographics == {"age": 34, "gender": None, "comments": comments}


def test_withdrawing_deletes_the_answers_and_ends_the_session(app):
    person = Person(app, "plankton-deterministic", "?id=ada").start().until("faq")
    step = person.step
    assert len(person.trials) == 15
    assert person.send("withdraw").screen == "withdrawn"
    for late in (step - 1, step, step + 1):
        assert person.post("respond", step=late, answer=LEFT).status_code == 409
    assert (person.trials, person.events, person.session.passed) == ([], [], False)
    assert Person(app, "plankton-deterministic", "?id=ada").start().screen == "withdrawn"


def test_a_late_trial_costs_the_same_statements_and_space_as_an_early_one(make_app, sqlite_url):
    app = make_app(sqlite_url)
    person = Person(app, "plankton-probabilistic").start().until("learn")
    sizes = {}
    while person.session.n_trials < 450:
        person.respond(person.answer(lambda stimulus: "A"))
        sizes[person.session.n_trials] = len(json.dumps(person.session.state))
    statements = []
    engine = app.extensions["catalogue"].database.engine
    event.listen(engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    person.respond(LEFT)
    assert sizes[450] <= sizes[210] + 10
    assert not any("FROM trials" in statement for statement in statements)


def test_scripts_travel_compressed_to_browsers_that_take_that(make_app, sqlite_url):
    get, accepts = make_app(sqlite_url).test_client().get, {"Accept-Encoding": "gzip, br"}
    with get("/static/runner.js") as plain, get("/static/runner.js", headers=accepts) as packed:
        assert gzip.decompress(packed.data) == plain.data
        assert packed.content_length < plain.content_length / 2
        assert (packed.content_encoding, packed.mimetype) == ("gzip", plain.mimetype)
    with get("/static/runner.js", headers=accepts | {"If-None-Match": packed.headers["ETag"]}) as r:
        assert r.status_code == 304
