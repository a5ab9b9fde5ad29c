"""Links, endings, coming back, earlier participation and assignment."""

import html
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import insert, update

from categorylab.experiment_server.recruiting.links import preview_key
from categorylab.experiment_server.sessions.admission import Admission
from categorylab.experiment_server.sessions.running import Sessions
from categorylab.experiment_server.storage import tables
from categorylab.experiment_server.study.settings import Endings
from tests.people import Person, rows
from tests.studies import short_lines

PROLIFIC = "?PROLIFIC_PID=5f3c0a&STUDY_ID=77&SESSION_ID=abc"
CREDIT = "https://school.example/webstudy_credit.aspx?experiment_id=9&credit_token=T0K&survey_code="
OUTCOMES = ("completed", "no_consent", "screened_out", "unsuitable_device")
RECRUITING = {
    "prolific": {outcome: outcome.upper() for outcome in Endings.model_fields},
    "sona": {"completed": f"{CREDIT}XXXX"},
    "connect": {outcome: f"https://connect.example/{outcome}?a=1" for outcome in OUTCOMES},
    "plain": {"completed": "THANKS"},
}


def way_out(person):
    found = re.search(r'href="([^"]+)"', person.reply["html"])
    return found and html.unescape(found[1])


def change(database, statement):
    with database.write() as connection:
        connection.execute(statement)


def let_places_lapse(database):
    change(
        database, update(tables.sessions).values(last_seen_at=tables.sessions.c.last_seen_at - 601)
    )


def list_as_earlier(database, recruiter_id):
    change(
        database,
        insert(tables.earlier_participants).values(study="short", recruiter_id=recruiter_id),
    )


@pytest.mark.parametrize(
    ("link", "url"),
    [
        (PROLIFIC, "https://app.prolific.com/submissions/complete?cc={OUTCOME}"),
        ("?participantId=5F3C0A&assignmentId=1", "https://connect.example/{outcome}?a=1"),
    ],
)
def test_each_outcome_has_its_own_ending(app, database, link, url):
    short_lines(recruiting=RECRUITING)
    person, ways = Person(app, "short", link), {}
    for reason in ("no_consent", "unsuitable_device"):
        ways[reason] = way_out(person.send("leave", link=link, reason=reason))
    assert rows(database, tables.sessions) == rows(database, tables.identities) == []
    ways["completed"] = way_out(person.start().finish())
    list_as_earlier(database, "beef")
    ways["screened_out"] = way_out(
        Person(app, "short", re.sub("(?i)5f3c0a", "BEEF", link)).arrive()
    )
    assert ways == {way: url.format(outcome=way, OUTCOME=way.upper()) for way in OUTCOMES}


def test_sona_credit_reaches_only_the_browser_that_finished(app):
    short_lines(recruiting=RECRUITING)
    person = Person(app, "short", "?survey_code=4711").start()
    guesser = Person(app, "short", "?survey_code=4711").arrive()
    person.arrive().until("demographics")
    assert guesser.arrive().screen == "already_done"
    assert way_out(person.finish()) == f"{CREDIT}4711"
    assert guesser.post("respond", step=person.step - 1).status_code == 404
    for entry in (guesser.arrive, guesser.start):
        assert entry().screen == "already_done"
        assert "T0K" not in str(guesser.reply)
    assert way_out(person.arrive()) == f"{CREDIT}4711"


def test_a_recruiter_without_an_ending_gets_a_code_of_its_own(app):
    short_lines()
    person = Person(app, "short", PROLIFIC).start().finish()
    assert f">{person.session.code}<" in person.reply["html"]


@pytest.mark.parametrize(
    "link",
    [
        "?PROLIFIC_PID={{%PROLIFIC_PID%}}",
        "?survey_code=%SURVEY_CODE%",
        "?id=",
        "?id=a%00",
        "?PROLIFIC_ID=a",
    ],
)
def test_an_unfilled_placeholder_is_explained(make_app, sqlite_url, link):
    app = make_app(sqlite_url)
    page = app.test_client().get(f"/s/lines-sampling{link}")
    assert (page.status_code, "was not filled in" in page.text) == (400, True)
    assert Person(app, "lines-sampling").post("start", link=link).status_code == 400


def test_opening_a_link_makes_no_participant_and_sets_no_cookie(app, database):
    page = app.test_client().get(f"/s/lines-sampling{PROLIFIC}")
    assert Person(app, "lines-sampling", PROLIFIC).arrive().screen == "consent"
    assert page.status_code == 200
    assert "Set-Cookie" not in page.headers
    assert rows(database, tables.sessions) == rows(database, tables.identities) == []


def test_coming_back_resumes_the_one_session_and_logs_the_gap(app, database):
    first = Person(app, "plankton-deterministic", PROLIFIC).start().until("learn").respond()
    second = Person(app, "plankton-deterministic", PROLIFIC.upper()).start()
    assert (second.step, second.reply["html"]) == (first.step, first.reply["html"])
    assert len(rows(database, tables.sessions)) == 1
    assert second.events[-1].kind == "resumed"
    assert second.events[-1].detail["new_browser"]


def test_a_repeated_start_without_an_id_is_one_session(app, database):
    Person(app, "lines-sampling").start().start()
    assert len(rows(database, tables.sessions)) == 1


def test_someone_from_a_related_study_is_turned_away(app):
    Person(app, "lines-categorization", PROLIFIC).start()
    assert Person(app, "lines-sampling", PROLIFIC.upper()).start().screen == "screened_out"
    assert Person(app, "plankton-deterministic", PROLIFIC).start().screen == "instructions"
    assert Person(app, "lines-categorization", PROLIFIC).arrive().screen == "instructions"


def test_a_list_imported_meanwhile_flags_the_finisher_who_still_gets_the_code(app, database):
    short_lines(recruiting=RECRUITING)
    person = Person(app, "short", "?id=Ada").start()
    list_as_earlier(database, "ada")
    assert "THANKS" in person.finish().reply["html"]
    assert not person.session.passed
    assert [v["rule"] for v in person.session.verdicts if v["excludes"]] == [
        "earlier participation"
    ]


def test_a_crowd_fills_the_cells_exactly(app, database):
    short_lines(quota=10)
    with ThreadPoolExecutor(12) as pool:
        screens = Counter(pool.map(lambda _: Person(app, "short").start().screen, range(45)))
    assert screens == {"instructions": 30, "full": 15}
    assert set(Counter(s.condition for s in rows(database, tables.sessions)).values()) == {10}


def test_places_open_again_until_every_cell_has_its_usable_quota(app, database):
    short_lines(quota=1)
    good, careless, slow = (Person(app, "short").start() for _ in range(3))
    assert Person(app, "short").arrive().screen == "full"
    good.finish()
    careless.finish(lambda stimulus: "B")
    assert Person(app, "short").start().finish().session.condition == careless.session.condition
    let_places_lapse(database)
    assert Person(app, "short").start().finish().session.condition == slow.session.condition
    assert Person(app, "short").start().screen == "closed"
    assert slow.finish().session.passed
    assert "returned" in [event.kind for event in slow.events]


def test_ties_go_at_random(make_app, sqlite_url):
    app = make_app(sqlite_url)
    short_lines()
    order = [Person(app, "short").start().session.condition for _ in range(60)]
    assert all(len(set(order[at : at + 3])) == 3 for at in range(0, 60, 3))
    assert len(set(order[::3])) > 1


@pytest.mark.parametrize("state", ["paused", "closed"])
def test_a_stopped_study_admits_nobody_but_lets_people_finish(app, database, state):
    short_lines()
    early = Person(app, "short").start()
    change(database, update(tables.studies).values(state=state))
    assert Person(app, "short").start().screen == state
    assert [row.reason for row in rows(database, tables.turnaways)] == [state]
    assert early.arrive().finish().session.passed


def test_previews_and_simulated_runs_count_nowhere(app):
    short_lines(quota=1, recruiting=RECRUITING)
    secret = Admission(Sessions(app.extensions["catalogue"])).preview_secret
    for condition in ("four", "twelve-helpful", "twelve-random"):
        preview = Person(app, "short", f"?preview={preview_key(secret, 'short', condition)}")
        assert "THANKS" not in preview.start().finish().reply["html"]
        assert (preview.session.kind, preview.session.condition) == ("preview", condition)
        bot = Person(app, "short").start_simulated()
        assert "THANKS" not in bot.finish().reply["html"]
    real = [Person(app, "short").start() for _ in range(3)]
    assert len({person.session.condition for person in real}) == 3
    assert Person(app, "short").post("start", link="?preview=guess").status_code == 404


def test_one_address_cannot_flood_the_entrance(make_app, sqlite_url, monkeypatch):
    monkeypatch.setattr("categorylab.experiment_server.limits.ENTRY_RATE", (3, 0.001))
    client = make_app(sqlite_url).test_client()
    assert [client.get("/s/lines-sampling").status_code for _ in range(4)] == [200, 200, 200, 429]
    other = client.get("/s/lines-sampling", environ_base={"REMOTE_ADDR": "127.0.0.2"})
    assert other.status_code == 200


def test_a_wrong_address_gets_a_sentence(make_app, sqlite_url):
    client = make_app(sqlite_url).test_client()
    as_browser = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
    assert client.get("/s/nope", headers=as_browser).text == "There is no study at this address."
    assert "matches no condition" in client.get("/s/lines-sampling?preview=zz").text
    assert client.get("/").location == "/admin"
