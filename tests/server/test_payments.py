from concurrent.futures import ThreadPoolExecutor

import pytest

from categorylab.experiment_server.simulation.run import simulate
from categorylab.experiment_server.storage import tables
from tests.people import Person, rows
from tests.researcher import logged_in, name_of, wrongly
from tests.studies import short_lines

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

    researcher.do(f"{PAY}/1/cancel")
    assert prolific(app, "FIRST").screen == "already_done"
    researcher.do(PAY, bonus="1")
    assert lists(researcher, 2) == ["slow\n", "slow,1.00\n"]
    assert researcher.post(PAY, bonus="1").status_code == 400


def test_two_clicks_at_once_start_one_round(app, database, researcher):
    prolific(app, "only").finish()
    with ThreadPoolExecutor(4) as pool:
        statuses = sorted(pool.map(lambda _: researcher.post(PAY, bonus="1").status_code, range(4)))
    assert statuses == [303, 400, 400, 400]
    assert len(rows(database, tables.payments)) == 1


def test_a_bonus_list_has_no_zeros_and_a_round_can_be_made_again(app, researcher):
    prolific(app, "good").finish()
    prolific(app, "excluded").finish(wrongly)
    researcher.do(PAY, bonus="")
    assert lists(researcher, 1) == ["good\nexcluded\n", ""]
    researcher.do(f"{PAY}/1/cancel")
    researcher.do(PAY, bonus="0.29", only_included="yes")
    assert lists(researcher, 1) == ["good\nexcluded\n", "good,0.29\n"]


def test_someone_paid_by_hand_is_in_no_bonus_list(app, researcher):
    before, during = prolific(app, "before").finish(), prolific(app, "during").finish()
    researcher.do(f"/sessions/{before.session.id}/paid", paid="yes")
    researcher.do(PAY, bonus="2")
    researcher.do(f"/sessions/{during.session.id}/paid", paid="yes")
    assert lists(researcher, 1) == ["during\n", ""]
    researcher.do(f"/sessions/{during.session.id}/paid", paid="no")
    assert lists(researcher, 1)[1] == "during,2.00\n"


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
