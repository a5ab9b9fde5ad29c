from io import BytesIO
from pathlib import Path

import pytest

import categorylab as cl
from categorylab.experiment_server import limits
from categorylab.experiment_server.dashboard import decisions
from categorylab.experiment_server.prolific import submissions
from categorylab.experiment_server.storage import tables
from tests.people import Person, rows
from tests.processes import categorylab
from tests.researcher import logged_in, name_of, words
from tests.studies import short_lines

EARLIER = "/studies/short/earlier"


@pytest.fixture
def app(make_app, sqlite_url):
    conditions = [{"name": "rated", "response_type": "rating", "n_examples": 4}]
    short_lines(conditions=conditions)
    return make_app(sqlite_url)


def first_screen(app, recruiter_id):
    return Person(app, "short", f"?PROLIFIC_PID={recruiter_id}").arrive().screen


def test_pasted_ids_are_turned_away_in_any_case_until_the_list_is_emptied(app):
    researcher = logged_in(app)
    assert "IDs read: 2" in researcher.do(EARLIER, ids=" AbC1 \r\n\r\n007\r\nabc1")
    screens = [first_screen(app, one) for one in ("aBc1", "007", "7")]
    assert screens == ["screened_out", "screened_out", "consent"]
    assert "abc1" not in researcher.read("/studies/short/audit").lower()
    researcher.do(f"{EARLIER}/clear")
    assert first_screen(app, "007") == "consent"


def test_prolifics_export_may_be_larger_than_any_other_request(app, database):
    researcher = logged_in(app)
    lines = [f"s{n:023x},{n:024X},APPROVED,CONSENT_REVOKED\n" for n in range(2500)]
    content = "".join(["Submission id,Participant id,Status,Age\n", *lines]).encode()
    assert len(content) > limits.REQUEST_BYTES
    researcher.do(EARLIER, file=(BytesIO(content), "../prolific export.csv"))
    listed = [row.recruiter_id for row in rows(database, tables.earlier_participants)]
    assert listed == [f"{n:024x}" for n in range(2500)]

    assert researcher.post("/studies/short/state", state=content.decode()).status_code == 413
    too_large = (BytesIO(b"a\n" * limits.UPLOAD_BYTES), "ids.txt")
    assert researcher.post(EARLIER, file=too_large).status_code == 413


def test_an_unusable_list_is_explained_and_imports_nothing(app, database):
    researcher = logged_in(app)
    table = (BytesIO(b"name,age\nx,3\n"), "people.csv")
    assert "Participant id" in words(researcher.post(EARLIER, file=table).text)
    assert "at most 200" in words(researcher.post(EARLIER, ids="fine\n" + "x" * 201).text)
    assert researcher.post(EARLIER, ids=" ").status_code == 400
    assert not rows(database, tables.earlier_participants)


def test_a_list_imported_late_excludes_finishers_once_the_rules_run_again(app, sqlite_url):
    person = Person(app, "short", "?PROLIFIC_PID=Late").start().finish()
    Path("ids.txt").write_text("late\nother\n", encoding="utf-8")
    categorylab("earlier", "shorter", "ids.txt", "--database", sqlite_url, ok=False)
    said = categorylab("earlier", "short", "ids.txt", "--database", sqlite_url).stdout
    assert "1 of them had already started" in said
    categorylab("exclusions", "short", "--apply", "--database", sqlite_url)
    assert not person.session.passed
    assert "Earlier participation 1" in logged_in(app).read("/studies/short")


def test_rules_run_again_store_nothing_until_applied(app, database, sqlite_url):
    low, middle, high, by_hand = (
        Person(app, "short").start().finish(lambda x, rating=rating: rating)
        for rating in (50, 75, 100, 75)
    )
    decisions.override(database, by_hand.session.id, False, "Used a ruler")
    command = ("exclusions", "short", "--set", "accuracy=0.7", "--database", sqlite_url)
    before = rows(database, tables.sessions), rows(database, tables.audit)

    shown = " ".join(categorylab(*command).stdout.split())
    assert f"{name_of(middle)} rated excluded -> included accuracy 0.75" in shown
    assert f"{name_of(by_hand)} rated stays excluded by hand" in shown
    assert name_of(low) not in shown
    assert "1 were included and 2 would be" in shown
    assert "Of 0 simulated" in categorylab(*command, "--simulated").stdout
    assert (rows(database, tables.sessions), rows(database, tables.audit)) == before

    categorylab(*command, "--apply")
    assert [one.session.passed for one in (low, middle, high)] == [False, True, True]
    assert high.session.verdicts[0]["threshold"] == 0.7
    assert by_hand.session.override is False
    assert "accuracy=0.7. Now pass: p00002, p00004." in rows(database, tables.audit)[-1].detail


def test_new_verdicts_do_not_bring_back_someone_who_withdrew_meanwhile(make_app, database_url):
    short_lines()
    app = make_app(database_url)
    database = app.extensions["catalogue"].database
    stays, leaves, made_up = (Person(app, "short").start().finish() for _ in range(3))
    judged = decisions.rejudge(database, "short", "real", {"accuracy": 0.5})
    leaves.send("withdraw")
    submissions.store(database, {made_up.session.id: tables.NO_SUBMISSION})
    decisions.apply_verdicts(database, "short", "real", {"accuracy": 0.5}, judged)
    assert stays.session.verdicts[0]["threshold"] == 0.5
    assert (leaves.session.passed, leaves.session.verdicts) == (False, None)
    assert not made_up.session.passed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["short", "--set", "acuracy=0.7"], "accuracy=0.8"),
        (["short", "--set", "accuracy=70"], "less than 1"),
        (["short", "--set", "accuracy"], "NAME=V"),
        (["shorter"], "no sessions of a study `shorter`"),
    ],
)
def test_a_mistaken_rule_is_explained(app, sqlite_url, arguments, message):
    Person(app, "short").start()
    done = categorylab("exclusions", *arguments, "--database", sqlite_url, ok=False)
    assert message in done.stderr


def test_the_list_can_be_viewed_searched_and_corrected(app, sqlite_url):
    ids = [f"ID-{number:03}" for number in range(60)]
    assert cl.earlier("short", [*ids, "<b>_"], database=sqlite_url).new == 61
    researcher = logged_in(app)
    assert "id-059" in researcher.read(f"{EARLIER}?page=2")
    found = words(researcher.search(f"{EARLIER}/search", search="_").text)
    assert "<b>_" in found and "id-0" not in found
    researcher.do(f"{EARLIER}/remove", id="id-007")
    assert [first_screen(app, one) for one in ("ID-007", "ID-008")] == ["consent", "screened_out"]
    assert researcher.post(f"{EARLIER}/remove", id="id-007").status_code == 409
    assert "Nothing was changed" in researcher.do(EARLIER, ids="id-008")


def test_the_rules_run_again_from_python(app, sqlite_url):
    for rating in (50, 75):
        Person(app, "short").start().finish(lambda x, rating=rating: rating)
    judged = cl.exclusions("short", {"accuracy": 0.7}, database=sqlite_url)
    assert judged[["was_included", "included"]].to_numpy().tolist() == [
        [False, False],
        [False, True],
    ]
