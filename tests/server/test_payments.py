import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from categorylab.experiment_server.recruiting import earlier, rounds
from categorylab.experiment_server.simulation.run import simulate
from categorylab.experiment_server.storage import tables
from tests.people import Person, rows
from tests.researcher import alter, logged_in, name_of, wrongly
from tests.studies import built_in, short_lines

PAY = "/studies/short/pay"


@pytest.fixture
def researcher(app):
    short_lines()
    return logged_in(app)


def prolific(app, recruiter_id):
    return Person(app, "short", f"?PROLIFIC_PID={recruiter_id}").start()


def lists(researcher, number):
    return [researcher.get(f"{PAY}/{number}/{which}.txt").text for which in ("approval", "bonus")]


def test_everyone_who_finished_is_approved_whatever_became_of_their_data(
    app, database_url, researcher
):
    good = prolific(app, "good").finish()
    excluded = prolific(app, "excluded").finish(wrongly)
    prolific(app, "withdrew-after").finish().send("withdraw")
    prolific(app, "withdrew-early").until("test").send("withdraw")
    prolific(app, "unfinished").until("test")
    student = Person(app, "short", "?survey_code=1234").start().finish()
    simulate("short", 1, database=database_url)

    researcher.do(PAY, bonus="4.25")
    assert lists(researcher, 1) == [
        "good\nexcluded\nwithdrew-after\n",
        "good,4.25\nexcluded,4.25\nwithdrew-after,4.25\n",
    ]
    assert "3 people, with bonuses of 12.75 in all" in researcher.read(PAY)
    assert researcher.get("/studies/short/finishers/sona.txt").text == "1234\n"
    assert good.session.paid_at is None

    researcher.do(f"{PAY}/1/paid")
    assert excluded.session.paid_at
    assert not excluded.session.passed
    assert student.session.paid_at is None


def test_nobody_is_missed_or_given_a_bonus_twice(app, researcher):
    prolific(app, "first").finish()
    slow = prolific(app, "slow")
    researcher.do(PAY, bonus=".5")
    slow.finish()
    researcher.do(f"{PAY}/1/paid")
    assert slow.session.paid_at is None
    assert lists(researcher, 1) == ["first\n", ""]

    assert (
        "already paid"
        in researcher.post(f"{PAY}/1/cancel", **researcher.form(f"{PAY}/1/unpaid")).text
    )
    assert prolific(app, "FIRST").screen == "already_done"
    researcher.do(PAY, bonus="1")
    assert lists(researcher, 2) == ["slow\n", "slow,1.00\n"]
    assert researcher.post(PAY, bonus="1").status_code == 409


def test_two_clicks_at_once_start_one_round(app, database, researcher):
    prolific(app, "only").finish()
    with ThreadPoolExecutor(4) as pool:
        statuses = sorted(pool.map(lambda _: researcher.post(PAY, bonus="1").status_code, range(4)))
    assert statuses == [303, 409, 409, 409]
    assert len(rows(database, tables.payments)) == 1


def test_a_bonus_list_has_no_zeros_and_a_round_can_be_made_again(app, researcher):
    prolific(app, "good").finish()
    prolific(app, "excluded").finish(wrongly)
    researcher.do(PAY, bonus="")
    assert lists(researcher, 1) == ["good\nexcluded\n", ""]
    researcher.do(f"{PAY}/1/cancel")
    researcher.do(PAY, bonus="0.29", only_included="yes")
    assert lists(researcher, 2) == ["good\nexcluded\n", "good,0.29\n"]


def test_someone_marked_as_paid_keeps_their_bonus_until_that_is_marked_too(app, researcher):
    for name in ("before", "during", "wholly", "bonus-only"):
        prolific(app, name).finish()
    for path in ("1/paid", "3/paid", "3/bonus", "4/bonus"):
        researcher.do(f"/sessions/{path}", paid="yes")
    researcher.do(PAY, bonus="2")
    researcher.do("/sessions/2/paid", paid="yes")
    assert lists(researcher, 1) == ["bonus-only\n", "before,2.00\nduring,2.00\n"]
    assert "Bonus 2.00, not yet paid, in round 1" in researcher.read("/sessions/2")
    researcher.do("/sessions/2/bonus", paid="yes")
    assert lists(researcher, 1)[1] == "before,2.00\n"

    researcher.do(f"{PAY}/1/paid")
    assert lists(researcher, 1)[1] == ""
    researcher.do(f"{PAY}/1/unpaid")
    assert lists(researcher, 1) == ["bonus-only\n", "before,2.00\n"]


def test_a_tasks_bonus_is_added_to_the_flat_one(app, researcher):
    alter(prolific(app, "good").finish(), bonus_cents=135)
    alter(prolific(app, "excluded").finish(wrongly), bonus_cents=20)
    alter(Person(app, "short", "?participantId=c1").start().finish(), bonus_cents=7)
    researcher.do(PAY, bonus="0.5", only_included="yes")
    assert lists(researcher, 1)[1] == "good,1.85\nexcluded,0.20\n"
    assert researcher.get("/studies/short/finishers/connect/bonus.txt").text == "c1,0.07\n"
    researcher.do("/sessions/3/bonus", paid="yes")
    assert researcher.get("/studies/short/finishers/connect/bonus.txt").text == ""


def test_another_recruiters_bonus_is_listed_until_its_list_is_paid(app, researcher):
    def finish(name, cents):
        alter(Person(app, "short", f"?participantId={name}").start().finish(), bonus_cents=cents)

    finish("c1", 7)
    page, form = researcher.get(PAY).text, researcher.form(f"{PAY}/connect")
    finish("meanwhile", 120)
    assert researcher.get(re.search(r'/admin([^"]*bonus.txt[^"]*)', page)[1]).text == "c1,0.07\n"
    assert researcher.post(f"{PAY}/connect", **form | {"finished_by": "inf"}).status_code == 409
    after = researcher.do(f"{PAY}/connect", **form)
    assert "meanwhile,1.20" in after and "c1," not in after
    assert researcher.post(f"{PAY}/connect", **form).status_code == 409
    assert "Bonus 0.07, paid" in researcher.read("/sessions/1")


def test_amounts_have_the_sign_that_the_study_promised(app, researcher):
    built_in("six-types", design__bonus={"currency": "€", "per_correct": 0.01, "cap": 2})
    person = Person(app, "six-types", "?PROLIFIC_PID=a").start()
    alter(person, finished_at=1.0, bonus_cents=135)
    assert "bonuses of €1.35 in all" in researcher.read("/studies/six-types/pay")
    assert "bonuses of €1.85 in all" in researcher.do("/studies/six-types/pay", bonus="0.5")
    assert "Bonus €1.85" in researcher.read("/sessions/1")


def test_each_of_prolifics_studies_has_its_own_lists(app, researcher):
    for name in ("a&STUDY_ID=s1", "b&STUDY_ID=s2", "c&STUDY_ID=s1", "d"):
        prolific(app, name).finish()
    researcher.do(PAY, bonus="1")
    links = re.findall(r'href="/admin([^"]*bonus.txt[^"]*)"', researcher.get(PAY).text)
    texts = [researcher.get(link).text for link in links]
    assert texts == ["a,1.00\nc,1.00\n", "b,1.00\n", "d,1.00\n"]
    assert researcher.client.get(f"/admin{PAY}/1/bonus.txt").status_code == 400


def test_an_old_tab_pays_nobody_whom_it_did_not_show(app, researcher):
    first = prolific(app, "first").finish()
    start = researcher.form(PAY)
    second = prolific(app, "second").finish()
    researcher.do(PAY, bonus="1", **start)
    assert lists(researcher, 1)[0] == "first\n"

    old_tab = researcher.form(f"{PAY}/1/paid")
    researcher.do(f"{PAY}/1/cancel")
    researcher.do(PAY, bonus="2")
    for number in (1, 2):
        refused = researcher.post(f"{PAY}/{number}/paid", **old_tab)
        assert (refused.status_code, "Nothing was changed" in refused.text) == (409, True)
    assert (first.session.paid_at, second.session.paid_at) == (None, None)


@pytest.mark.parametrize(
    ("path", "form"),
    [
        ("/studies/short/state", {"state": "paused"}),
        ("/studies/short/earlier/clear", {}),
        (PAY, {"bonus": "1"}),
        (f"{PAY}/1/unpaid", {}),
        (f"{PAY}/2/paid", {}),
        (f"{PAY}/2/cancel", {}),
        ("/sessions/3/paid", {"paid": "yes"}),
        ("/sessions/3/bonus", {"paid": "yes"}),
        ("/sessions/3/decision", {"decision": "exclude", "reason": "r"}),
    ],
)
def test_an_action_needs_what_was_shown_and_says_when_nothing_changed(
    make_app, sqlite_url, path, form
):
    short_lines()
    app = make_app(sqlite_url)
    researcher, database = logged_in(app), app.extensions["catalogue"].database
    earlier.import_ids(database, "short", ["someone"])
    for name in "abc":
        prolific(app, name).finish()
        if name != "c":
            rounds.start_round(database, "short", "1")
    rounds.mark_round_paid(database, "short", 1)

    def is_refused(fields):
        before = [rows(database, table) for table in tables.metadata.sorted_tables]
        response = researcher.post(path, **form | fields)
        assert [rows(database, table) for table in tables.metadata.sorted_tables] == before
        return response.status_code == 409 and "Nothing was changed" in response.text

    page = researcher.form(path)
    assert is_refused(page | {"shown": ""})
    researcher.do(path, **form | page)
    assert is_refused(page)


def test_an_id_that_would_bend_a_list_is_left_for_the_researcher(app, researcher):
    odd = [prolific(app, text).finish() for text in ("me%2C99.00", "%3D1%2B1", "a%E2%80%A8b")]
    prolific(app, "plain").finish()
    researcher.do(PAY, bonus="1")
    assert lists(researcher, 1) == ["plain\n", "plain,1.00\n"]
    assert researcher.get("/studies/short/finishers/prolific.txt").text == "plain\n"
    assert all(name_of(person) in researcher.read(PAY, "waiting") for person in odd)


def test_an_unclear_amount_is_refused(app, database, researcher):
    prolific(app, "only").finish()
    for bonus in ("1,50", "-1", "0.005", "1e2", "nan", "£1", "1000"):
        assert researcher.post(PAY, bonus=bonus).status_code == 400
    assert not rows(database, tables.payments)
