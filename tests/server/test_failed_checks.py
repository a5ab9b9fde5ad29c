"""Someone who fails the instruction checks, and what else is shown to those who do not finish."""

from sqlalchemy import update

from categorylab.experiment_server.export import load_study
from categorylab.experiment_server.prolific.study import ProlificStudy
from categorylab.experiment_server.storage import tables
from tests.people import Person
from tests.researcher import logged_in
from tests.studies import short_lines

WRONG = {"q1": "1", "q2": "1", "q3": "3"}
CREDIT = "https://school.sona-systems.com/webstudy_credit.aspx?experiment_id=1&credit_token=REWARD"


def fail(person, times):
    for _ in range(times):
        person.until("checks").respond(WRONG)
    return person


def test_three_failures_end_the_session_and_free_its_place(app, database_url):
    only = {"name": "only", "n_examples": 4, "response_type": "choice"}
    short_lines(quota=1, conditions=[only])
    person = fail(Person(app, "short", "participant=a").start(), 2)
    assert person.screen == "instructions"
    assert Person(app, "short").arrive().screen == "full"
    ending = fail(person, 1).reply["html"]
    assert person.screen == "failed_checks"
    assert person.session.code not in ending
    assert person.respond(WRONG, step=person.step - 1).reply["html"] == ending
    assert person.post("respond", step=person.step, answer={}).status_code == 409
    assert Person(app, "short", "participant=a").start().reply["html"] == ending
    Person(app, "short").start().finish()

    researcher = logged_in(app)
    counts = "1 Included 0 Active 0 Excluded 0 Dropped out 1 Failed checks"
    assert counts in researcher.read("/studies/short")
    assert "Failed checks" in researcher.read(f"/sessions/{person.arrive().session.id}")
    people = load_study("short", database_url)[1]
    assert list(people["status"]) == ["failed checks", "finished"]
    assert list(people["check_attempts"]) == [3, 1]
    assert list(people["early_presses"]) == [0, 0]
    assert people["exclusion_reason"][0] == "failed checks"
    assert list(people["finished_at"].isna()) == [True, False]  # which is what earns the reward


def test_those_who_leave_early_are_debriefed_and_finishers_only_once(make_app, sqlite_url):
    short_lines(text={"debrief": "We made {label_a} up."}, design={"labels": ["Dax", "Dax2"]})
    app = make_app(sqlite_url)
    failed = fail(Person(app, "short").start(), 3)
    withdrew = Person(app, "short").start().until("test").send("withdraw")
    for person in (failed, withdrew):
        assert "We made Dax" in person.reply["html"]
        assert "We made Dax" in person.arrive().reply["html"]
    assert "We made" not in Person(app, "short").start().finish().reply["html"]
    assert "We made" not in Person(app, "short").send("leave", reason="no_consent").reply["html"]


def test_prolific_replaces_them_and_they_are_not_paid(make_app, sqlite_url, stand_in):
    short_lines(quota=1)
    app = make_app(sqlite_url)
    there = ProlificStudy(app.extensions["catalogue"], "short")
    there.draft("https://lab.example", "2.50", 15, budget=100)
    there.publish()
    returned, kept = (stand_in.submit(fail(stand_in.send(app).start(), 3)) for _ in range(2))
    assert returned.submission["status"] == "RETURNED"
    kept.submission["status"] = "AWAITING REVIEW"  # asked to return it, and has not
    finishers = []
    while there.sync() is None and stand_in.has_place():
        finishers.append(stand_in.submit(stand_in.send(app).start().finish()))
    assert len({one.session.condition for one in finishers}) == len(finishers) == 3
    assert [ending for _, ending in there.mismatches().without_session] == ["failed_checks"]
    there.pay(lambda bill: True)
    assert stand_in.approvals == {one.submission["id"]: 1 for one in finishers}


def test_attempts_from_before_there_was_a_limit_do_not_count(app, database):
    short_lines()
    person = Person(app, "short").start()
    with database.write() as connection:
        state = {"stage": "instructions", "attempts": 7}
        connection.execute(update(tables.sessions).values(state=state))
    assert fail(person, 2).finish().screen == "done"


def test_the_reward_is_shown_to_finishers_alone_wherever_it_was_pasted(make_app, sqlite_url):
    pasted = "https://app.prolific.com/submissions/complete?cc=REWARD"
    prolific = {"completed": "REWARD", "failed_checks": "REWARD", "no_consent": pasted}
    sona = {"completed": CREDIT, "failed_checks": CREDIT, "no_consent": f"{CREDIT}&x=1"}
    short_lines(recruiting={"prolific": prolific, "sona": sona})
    app = make_app(sqlite_url)
    for link in ("PROLIFIC_PID=a&SESSION_ID=s", "survey_code=123"):
        person = Person(app, "short", link).send("leave", link=link, reason="no_consent")
        for html in (person.reply["html"], fail(person.start(), 3).reply["html"]):
            assert "REWARD" not in html
            assert "please return or cancel" in html


def test_texts_written_out_by_the_first_release_give_one_next_step(make_app, sqlite_url):
    text = {"no_consent": "# No\n\nThank you for considering it. You can close this page.\n"}
    short_lines(text=text, recruiting={"plain": {"no_consent": "NOPE"}})
    html = Person(make_app(sqlite_url), "short").send("leave", reason="no_consent").reply["html"]
    assert "considering it." in html
    assert "NOPE" in html
    assert "close this page" not in html
