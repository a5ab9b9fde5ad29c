"""Drafting a study, verifying arrivals and keeping in step, against the stand-in."""

import random
import threading
from collections import Counter
from pathlib import Path

import pytest

import categorylab as cl
from categorylab.experiment_server.dashboard import decisions
from categorylab.experiment_server.errors import UserError
from categorylab.experiment_server.prolific import api
from categorylab.experiment_server.prolific.study import ProlificStudy
from categorylab.experiment_server.recruiting import earlier
from categorylab.experiment_server.storage import tables
from categorylab.experiment_server.study.settings import Endings
from tests.people import Person, rows
from tests.processes import Server, categorylab, wait_until
from tests.prolific import TOKEN, refuse, with_fees
from tests.researcher import logged_in, words, wrongly
from tests.studies import short_lines

URL = "https://lab.example/study"
TAB = "/studies/short/prolific"
FOUR_CELLS = [{"name": name, "response_type": "choice", "n_examples": 4} for name in "abcd"]


@pytest.fixture
def app(make_app, sqlite_url, stand_in):
    short_lines(quota=1)
    return make_app(sqlite_url)


@pytest.fixture
def there(app):
    return ProlificStudy(app.extensions["catalogue"], "short")


def publish(there, **terms):
    there.draft(URL, "2.50", 15, **terms)
    there.publish()


def test_the_command_drafts_shows_the_cost_and_publishes_only_when_told(app, stand_in, sqlite_url):
    terms = ("--public-url", URL, "--reward", "2.50", "--minutes", 15, "--database", sqlite_url)
    said = categorylab("prolific", "draft", "short", *terms).stdout
    assert "3 places at 2.50 cost 10.50" in said
    study = stand_in.study
    assert study["external_study_url"] == (
        f"{URL}/s/short?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}"
        "&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )
    assert (study["reward"], study["device_compatibility"]) == (250, ["desktop"])
    actions = Counter(code["actions"][0]["action"] for code in study["completion_codes"])
    assert actions == {
        "MANUALLY_REVIEW": 1,
        "FIXED_SCREEN_OUT_PAYMENT": 1,
        "REQUEST_RETURN": len(Endings.model_fields) - 2,
    }

    command = ("prolific", "publish", "short", "--database", sqlite_url)
    assert "cost 10.50" in categorylab(*command, input="n\n", ok=False).stdout
    assert study["status"] == "UNPUBLISHED"
    categorylab(*command, input="y\n")
    assert study["status"] == "ACTIVE"
    assert "is published" in categorylab("prolific", "draft", "short", *terms, ok=False).stderr


def test_the_drafted_codes_reach_people_and_only_prolifics_links_admit(
    app, database, there, stand_in
):
    short_lines(quota=1, recruiting={"prolific": {"completed": "MINE"}})
    publish(there)
    short_lines(quota=1)
    done, declined, seen = (stand_in.send(app) for _ in range(3))
    earlier.import_ids(database, "short", [seen.submission["participant"]])
    stand_in.submit(done.start().finish())
    stand_in.submit(declined.send("leave", link=declined.link, reason="no_consent"))
    stand_in.submit(seen.arrive())
    statuses = [one.submission["status"] for one in (done, declined, seen)]
    assert statuses == ["AWAITING REVIEW", "RETURNED", "SCREENED OUT"]
    assert done.submission["entered_code"] == "MINE"
    assert Person(app, "short", "?id=stranger").start().screen == "bad_link"


def test_drafting_again_changes_the_one_draft_and_keeps_its_codes(there, stand_in):
    stand_in.has_screening = False
    assert there.draft(URL, 2, 10, budget=99).screening_cents == 0
    codes = stand_in.study["completion_codes"]
    (screened,) = (code for code in codes if code["code_type"] == "SCREENED_OUT")
    assert screened["actions"] == [{"action": "MANUALLY_REVIEW"}]
    stand_in.study["description"] = "Written on Prolific's site"
    assert there.draft(URL, 3, 10).budget_cents == 9900
    assert stand_in.study["description"] == "Written on Prolific's site"
    assert (len(stand_in.studies), stand_in.study["reward"]) == (1, 300)
    stand_in.studies.clear()
    there.draft(URL, 3, 10)
    assert stand_in.study["completion_codes"] == codes


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"reward": "2,50"}, "the reward in pounds or dollars"),
        ({"public_url": "http://lab.example"}, "https://"),
        ({"budget": 10}, "at least 12.46"),  # 3 x 2.50 and 10 x 0.14, each plus 40%
        ({"minutes": 0}, "minutes"),
        ({"devices": ["phone"]}, "desktop, tablet"),
    ],
)
def test_unusable_terms_make_no_draft(there, stand_in, terms, cause):
    with pytest.raises(UserError, match=cause):
        there.draft(**{"public_url": URL, "reward": 2.5, "minutes": 15} | terms)
    assert not stand_in.studies


def test_lost_replies_make_no_second_draft_and_still_publish(there, stand_in):
    stand_in.after["create"] = stand_in.lose_reply
    with pytest.raises(UserError, match="delete it"):
        there.draft(URL, 2, 10)
    assert len(stand_in.studies) == 1
    stand_in.after |= dict.fromkeys(("transition", "cost"), stand_in.lose_reply)
    publish(there)
    assert there.stored().status == "ACTIVE"


def test_the_dashboard_publishes_only_the_draft_that_it_showed(app, stand_in):
    researcher = logged_in(app)
    terms = {"public_url": URL, "minutes": "15", "devices": "desktop", "budget": "50"}
    refused = researcher.post(f"{TAB}/draft", reward="£2", title="Kept title", **terms)
    assert refused.status_code == 400 and 'value="Kept title"' in refused.text
    assert "3 at 2.00 Cost 8.40" in researcher.do(f"{TAB}/draft", reward="2", **terms)
    old_tab = researcher.form(f"{TAB}/publish")
    stand_in.study["reward"] = 300
    assert researcher.post(f"{TAB}/publish", **old_tab).status_code == 409
    stand_in.study["reward"] = 3000
    assert "past the budget" in words(researcher.post(f"{TAB}/publish").text)
    researcher.do(f"{TAB}/budget", budget="200")
    assert "On Prolific Active" in researcher.do(f"{TAB}/publish")


def test_a_built_in_study_is_not_published(stand_in, sqlite_url):
    with cl.prolific("lines-sampling", database=sqlite_url) as there:
        there.draft(URL, 2, 10)
        with pytest.raises(UserError, match="only previews"):
            there.publish()


def recruit(app, there, stand_in, seed):
    """People come, five at a time, until Prolific sends no more. Nobody does anything by hand."""
    chance, under_way, finishers = random.Random(seed), [], []
    while True:
        problem = there.sync()
        while stand_in.has_place() and len(under_way) < 5:
            under_way.append(stand_in.send(app).start())
            assert under_way[-1].screen not in ("full", "closed", "no_submission")
        if not under_way:
            return finishers, problem
        for _ in range(min(3, len(under_way))):
            person, fate = under_way.pop(chance.randrange(len(under_way))), chance.random()
            if fate < 0.2:
                person.until("test").submission["status"] = chance.choice(["RETURNED", "TIMED-OUT"])
            else:
                finishers.append(stand_in.submit(person.finish(wrongly if fate < 0.4 else None)))


def test_a_study_of_forty_fills_every_cell_within_its_budget(make_app, database_url, stand_in):
    short_lines(quota=10, conditions=[dict(cell) for cell in FOUR_CELLS])
    app = make_app(database_url)
    there, stand_in.busy_every = ProlificStudy(app.extensions["catalogue"], "short"), 7
    publish(there, budget=250)
    finishers, problem = recruit(app, there, stand_in, seed=1)
    included = Counter(one.session.condition for one in finishers if one.session.passed)
    assert (included, problem) == (dict.fromkeys("abcd", 10), None)
    statuses = {one["status"] for one in stand_in.submissions.values()}
    assert len(finishers) > 44 and {"RETURNED", "TIMED-OUT"} < statuses
    assert stand_in.study["total_available_places"] == len(finishers)
    assert with_fees(250 * len(finishers)) <= 25_000

    assert there.pay(lambda bill: True, bonus="0.30") == []
    assert stand_in.approvals == {one.submission["id"]: 1 for one in finishers}
    for one in stand_in.submissions.values():
        assert one["bonus_payments"] == ([30] if one["status"] == "APPROVED" else [])


def test_places_stop_at_the_budget_and_go_on_when_it_is_raised(app, there, stand_in):
    publish(there, budget="15.96")  # 4 x 3.50 for places, and 1.96 for screening
    for _ in range(4):
        stand_in.submit(stand_in.send(app).start().finish(wrongly))
        problem = there.sync()
    assert (stand_in.study["total_available_places"], stand_in.has_place()) == (4, False)
    assert "need 7 places, and the budget of 15.96 covers 4" in problem
    assert problem in logged_in(app).read("/studies/short")
    there.set_budget("22.95")  # a cent short of 6
    there.sync()
    assert (stand_in.study["total_available_places"], stand_in.has_place()) == (5, True)


def test_a_return_frees_its_place_here_and_a_full_study_is_refilled_there(app, there, stand_in):
    publish(there)
    people = [stand_in.send(app).start() for _ in range(3)]
    people[1].submission["status"] = "RETURNED"
    stand_in.study["status"] = "AWAITING REVIEW"
    there.sync()
    assert stand_in.send(app).start().session.condition == people[1].session.condition
    assert "3 Active 0 Excluded 1 Dropped out" in logged_in(app).read("/studies/short")


def test_a_pause_here_is_undone_here_and_one_there_is_left_alone(app, database, there, stand_in):
    publish(there, budget=100)
    for state, status in (("paused", "PAUSED"), ("open", "ACTIVE")):
        stand_in.after["transition"] = stand_in.lose_reply
        decisions.set_state(database, "short", state)
        there.sync()
        assert stand_in.study["status"] == status
    stand_in.submit(stand_in.send(app).start().finish(wrongly))
    for status, said in (("PAUSED", "paused on Prolific"), ("COMPLETED", "stopped on Prolific")):
        stand_in.study["status"] = status
        assert said in there.sync()
        assert (stand_in.study["status"], stand_in.study["total_available_places"]) == (status, 3)


def test_a_server_keeps_in_step_by_itself_and_its_token_shows_nowhere(
    app, database, there, stand_in, sqlite_url
):
    publish(there)
    decisions.set_state(database, "short", "paused")
    with Server(sqlite_url, "--workers", "2") as server:
        wait_until(lambda: stand_in.study["status"] == "PAUSED")
    stand_in.before["study"] = lambda: refuse(401, f"Token {TOKEN} is not valid")
    with pytest.raises(UserError, match="Check CATEGORYLAB_PROLIFIC_TOKEN") as refusal:
        there.sync()
    stored = [rows(database, table) for table in tables.metadata.sorted_tables]
    for text in (
        str(refusal.value),
        str(stored),
        server.log.read_text(),
        logged_in(app).get(TAB).text,
    ):
        assert TOKEN not in text
    assert not any(TOKEN.encode() in file.read_bytes() for file in Path().glob("studies/*"))


def made_up(app, stand_in, participant="f" * 24, submission="e" * 24):
    link = f"?PROLIFIC_PID={participant}&STUDY_ID={stand_in.study['id']}&SESSION_ID={submission}"
    return Person(app, "short", link)


def test_a_made_up_link_is_refused_once_prolific_has_answered(app, there, stand_in):
    publish(there)
    real = stand_in.send(app).arrive()
    borrowed = made_up(app, stand_in, submission=real.submission["id"])
    for fake in (made_up(app, stand_in), borrowed, made_up(app, stand_in, "x", "../studies")):
        wait_until(lambda fake=fake: fake.arrive().screen == "no_submission", 10)
        assert fake.start().screen == "no_submission"
    assert real.start().finish().session.passed


def test_while_prolific_hangs_people_get_in_and_are_verified_later(app, there, stand_in):
    publish(there)
    real, fake, late_fake = (
        stand_in.send(app),
        made_up(app, stand_in),
        made_up(app, stand_in, "d" * 24),
    )
    release = threading.Event()
    stand_in.before["submission"] = lambda: release.wait(30) and None
    assert real.arrive().start().finish().session.passed
    assert fake.arrive().start().finish().session.passed
    late_fake.start()
    release.set()
    stand_in.submit(real)
    stranger = stand_in.send(app)
    stranger.submission.update(status="AWAITING REVIEW", entered_code="GUESS")

    there.sync()
    assert real.session.passed and not fake.session.passed
    assert not late_fake.finish().session.passed
    researcher = logged_in(app)
    assert "No submission 2" in researcher.read("/studies/short")
    assert "1 waiting" in researcher.read("/studies/short/pay")
    assert "p00002 Unknown to Prolific" in researcher.read(TAB, "without-submission")
    listed = researcher.read(TAB, "without-session")
    assert (
        stranger.submission["participant"] in listed
        and real.submission["participant"] not in listed
    )


def test_another_accounts_token_makes_nobody_look_made_up(app, there, stand_in):
    publish(there)
    person = stand_in.send(app)
    stand_in.studies.clear()
    stand_in.submissions.clear()
    person.arrive()
    wait_until(lambda: stand_in.calls[-2:] == ["submission", "study"])
    assert person.start().finish().session.passed
    with pytest.raises(UserError, match="404"):
        there.sync()
    assert person.session.passed


@pytest.mark.parametrize("address", ["", "nowhere", "http://lab.example/api"])
def test_a_wrong_base_address_never_means_the_real_one(stand_in, monkeypatch, address):
    monkeypatch.setenv(api.ADDRESS_VARIABLE, address)
    with pytest.raises(UserError, match=api.ADDRESS_VARIABLE):
        api.Api()


def test_without_a_token_the_tab_and_the_command_say_what_to_set(make_app, sqlite_url):
    short_lines()
    assert api.TOKEN_VARIABLE in logged_in(make_app(sqlite_url)).read(TAB)
    assert api.TOKEN_VARIABLE in categorylab("prolific", "status", "short", ok=False).stderr
