"""Everyone is paid exactly once, by a stand-in that would pay again if it were asked again."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import categorylab as cl
from categorylab.experiment_server.dashboard import erasure
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.prolific import paying
from categorylab.experiment_server.prolific.study import ProlificStudy
from categorylab.experiment_server.recruiting import rounds
from tests.processes import Server, categorylab, wait_until
from tests.prolific import refuse
from tests.researcher import alter, logged_in, words
from tests.studies import short_lines

PAY = "/studies/short/pay"


@pytest.fixture
def there(app, stand_in):
    short_lines()
    there = ProlificStudy(app.extensions["catalogue"], "short")
    there.draft("https://lab.example", 2, 10)
    there.publish()
    return there


@pytest.fixture
def finishers(app, there, stand_in):
    return lambda n: [stand_in.submit(stand_in.send(app).start().finish()) for _ in range(n)]


def paid(people):
    return [(one.submission["status"], one.submission["bonus_payments"]) for one in people]


def order(there, bonus="0.50"):
    paying.order(there.database, "short", rounds.start_round(there.database, "short", bonus))


def carry_out(there):
    for _ in range(2):
        paying.carry_out(there.api, there.database, "short")


def agree(bill):
    return True


def test_the_dashboard_shows_the_total_and_then_pays(app, there, stand_in, finishers, monkeypatch):
    monkeypatch.setattr(paying, "BONUSES_AT_ONCE", 2)
    people, slow = finishers(3), stand_in.send(app).start().finish()
    alter(people[0], bonus_cents=125)
    people[2].submission["status"] = "TIMED-OUT"
    researcher = logged_in(app)
    researcher.do(PAY, bonus="0.5")
    by_hand = researcher.form(f"{PAY}/1/paid")
    bill = researcher.read(f"{PAY}/1/order")
    assert "3 people 6.00 Bonuses for 4 people 3.25 Fees and VAT 3.70 Total 12.95 GBP" in bill
    assert "left for you: p00003" in bill and not stand_in.approvals

    page = researcher.do(f"{PAY}/1/order", shown=by_hand["shown"])
    assert "Bonus list" not in page
    for path in ("order", "paid"):
        assert researcher.post(f"{PAY}/1/{path}", **by_hand).status_code == 409
    carry_out(there)
    assert paid(people) == [("APPROVED", [175]), ("APPROVED", [50]), ("TIMED-OUT", [50])]
    stand_in.submit(slow)
    carry_out(there)
    assert paid([slow]) == [("APPROVED", [50])] and slow.session.paid_at
    assert "approve it on Prolific's site. p00003" in researcher.read(PAY)
    texts = [researcher.get(f"{PAY}/1/{which}.txt").text for which in ("approval", "bonus")]
    assert texts == [people[2].submission["participant"] + "\n", ""]
    assert "Undo" not in researcher.do(f"{PAY}/1/paid")


def test_the_command_asks_first(database_url, finishers):
    people, command = finishers(2), ("prolific", "pay", "short", "--database", database_url)
    assert "With fees and VAT: 30.80 GBP" in categorylab(*command, "--bonus", 9, input="n\n").stdout
    assert paid(people) == [("AWAITING REVIEW", [])] * 2
    assert "No round is waiting" in categorylab(*command, "--bonus", 1, input="y\n").stdout
    categorylab(*command, "--bonus", 1, "--yes")
    assert paid(people) == [("APPROVED", [100])] * 2


def test_a_wrong_amount_in_the_reply_pays_nothing(app, there, stand_in, finishers):
    finishers(1)
    stand_in.bonus_unit = 10_000
    with pytest.raises(UserError, match=r"would pay 50\.00 for bonuses of 0\.50"):
        there.pay(agree, bonus="0.5")
    order(there)
    carry_out(there)
    assert "pay" not in stand_in.calls and "would pay 50.00" in logged_in(app).read(PAY)


def test_a_lost_reply_is_watched_for_and_not_sent_again(app, there, stand_in, finishers):
    people, stand_in.pending = finishers(2), []
    stand_in.after["pay"] = stand_in.lose_reply
    assert there.pay(agree, bonus="0.5")
    assert there.pay(agree, bonus="0.5", resend=True)
    researcher = logged_in(app)
    assert "never sent again unless" in researcher.read(PAY)
    for action in (rounds.cancel_round, rounds.mark_round_paid, paying.order_again):
        with pytest.raises(UserError, match="Nothing was changed"):
            action(there.database, "short", 1)
    for who, cents in stand_in.pending:
        stand_in.submissions[who]["bonus_payments"].append(cents)
    assert there.pay(agree) == []
    assert paid(people) == [("APPROVED", [50])] * 2 and stand_in.calls.count("pay") == 1


@pytest.mark.parametrize("status", [429, 400, 500])
def test_only_a_clear_refusal_lets_a_bonus_be_sent_again(there, stand_in, finishers, status):
    people = finishers(1)
    stand_in.before["pay"] = lambda: refuse(status, "No")
    assert bool(there.pay(agree, bonus="0.5")) == (status != 429)
    there.pay(agree)
    assert paid(people) == [("APPROVED", [] if status == 500 else [50])]


def test_processes_that_pay_at_once_pay_once(there, stand_in, finishers):
    people = finishers(3)
    order(there)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(carry_out, [there] * 4))
    assert paid(people) == [("APPROVED", [50])] * 3


def test_a_restored_backup_pays_nobody_again(there, finishers, database_url):
    people = finishers(2)
    order(there)
    cl.backup("backup", database_url)
    carry_out(there)
    cl.restore("backup", "sqlite:///restored")
    with cl.prolific("short", database="sqlite:///restored") as restored:
        assert restored.pay(agree) == []
    assert paid(people) == [("APPROVED", [50])] * 2


def test_a_bonus_that_prolific_shows_as_paid_cannot_be_listed_again(there, finishers):
    (person,) = finishers(1)
    person.submission["bonus_payments"].append(50)
    assert there.pay(agree, bonus="0.5") == []
    with pytest.raises(UserError, match="not marked as paid by hand"):
        rounds.mark_round_unpaid(there.database, "short", 1)
    assert paid([person]) == [("APPROVED", [50])]


def test_an_erased_id_leaves_the_refusal_that_quoted_it(app, there, stand_in, finishers):
    key = finishers(2)[0].submission["id"]
    order(there)
    stand_in.before["price"] = lambda: refuse(400, f"{key} cannot be paid")
    carry_out(there)
    erasure.erase(there.database, "p00001")
    assert "[erased] cannot be paid" in logged_in(app).read(PAY)


def test_a_study_made_by_hand_is_paid_but_no_other_of_the_account(app, there, stand_in, finishers):
    people = finishers(1)
    for key, name in (("a" * 24, "short"), ("b" * 24, "other")):
        link = stand_in.study["external_study_url"].replace("/s/short", f"/s/{name}")
        stand_in.studies[key] = stand_in.study | {"id": key, "external_study_url": link}
        stand_in.is_down = True  # so that they get in unverified
        people += finishers(1)
    stand_in.is_down = False
    (round_,) = there.pay(agree, bonus="0.5")
    assert paid(people) == [("APPROVED", [50]), ("APPROVED", [50]), ("AWAITING REVIEW", [])]
    assert "no such submission" in round_.unpaid[0].problem


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_everyone_is_paid_once_with_the_server_killed_at_each_step(
    app, there, stand_in, finishers, database_url, monkeypatch
):
    server, researcher, everyone = Server(database_url), logged_in(app), []
    steps = [("after", "listing"), ("after", "submission")]
    steps += [(when, call) for call in ("approve", "price", "pay") for when in ("before", "after")]

    def kill():
        server.kill()
        return refuse(500, "Never arrived") if when == "before" else None

    for number, (when, call) in enumerate(steps, 1):
        everyone += (people := finishers(2))
        order(there)
        getattr(stand_in, when)[call] = kill
        server.launch()
        assert server.process.wait(60) == -9
        wait_until(server._port_is_free)
        with server:
            carry_out(there)  # beside the restarted server, which does the same
            if (when, call) != ("before", "pay"):
                wait_until(lambda: not there.unpaid_rounds())
        if (when, call) == ("before", "pay"):
            # Nobody can tell this from a slow payment, so it waits, and then asks.
            assert paid(people) == [("APPROVED", [])] * 2
            assert "Send the missing" not in researcher.read(PAY)
            with monkeypatch.context() as later:
                later.setattr(paying, "OVERDUE_S", 0)
                assert "sent again" in words(researcher.do(f"{PAY}/{number}/resend"))
            carry_out(there)
        assert paid(everyone) == [("APPROVED", [50])] * len(everyone), (when, call)
    assert not there.unpaid_rounds() and set(stand_in.approvals.values()) == {1}


def test_a_payment_that_is_held_up_says_why_and_goes_on(app, there, stand_in, finishers):
    people, researcher = finishers(1), logged_in(app)
    order(there)
    stand_in.is_down = True
    with pytest.raises(UserError):
        carry_out(there)
    assert "Prolific failed with status 503" in researcher.read(PAY)
    stand_in.is_down = False
    carry_out(there)
    assert paid(people) == [("APPROVED", [50])] and "failed" not in researcher.read(PAY)
