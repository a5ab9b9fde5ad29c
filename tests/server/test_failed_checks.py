"""Someone who fails the instruction checks, and what else is shown to those who do not finish."""

import time

from sqlalchemy import update

from categorylab.experiment_server.dashboard import monitoring
from categorylab.experiment_server.export import load_study
from categorylab.experiment_server.storage import tables
from tests.people import Person
from tests.studies import short_lines

WRONG = {"q1": "1", "q2": "1", "q3": "3"}
CREDIT = "https://school.sona-systems.com/webstudy_credit.aspx?experiment_id=1&credit_token=REWARD"


def fail(person, times):
    for _ in range(times):
        person.until("checks").respond(WRONG)
    return person


def test_three_failures_end_the_session_and_free_its_place(app, database, database_url):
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

    watched = monitoring.watch(app.extensions["catalogue"], "short", "real", time.time())
    with database.read() as connection:
        standings = monitoring.filling(connection, watched).standings
    assert standings == {"failed checks": 1, "included": 1}
    people = load_study("short", database_url)[1]
    assert list(people["status"]) == ["failed checks", "finished"]
    assert list(people["check_attempts"]) == [3, 1]
    assert list(people["early_presses"]) == [0, 0]
    assert people["exclusion_reason"][0] == "failed checks"
    assert list(people["finished_at"].isna()) == [True, False]  # which is what earns the reward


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
