"""Who gets in, by which link, and who may take a session over or delete it."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

from categorylab.experiment_server.export import load_study
from categorylab.experiment_server.sessions import assignment, withdrawal
from categorylab.experiment_server.sessions.simulation_key import VARIABLE, simulation_key
from categorylab.experiment_server.storage import tables
from categorylab.experiment_server.storage.keys import secret_key
from tests.people import Person, rows
from tests.processes import Server, categorylab
from tests.researcher import words
from tests.server.test_recruiting import CREDIT, PROLIFIC, RECRUITING, way_out
from tests.studies import short_lines

ONLY_PROLIFIC = {"prolific": {"completed": "DONE"}}
ONLY_SONA = {"sona": RECRUITING["sona"]}


@pytest.fixture
def site(make_app, sqlite_url):
    return make_app(sqlite_url)


def stored(app, table):
    return rows(app.extensions["catalogue"].database, table)


def test_a_consent_form_that_changed_meanwhile_must_be_read_again(site):
    def agree():
        shown = re.search(r'data-consent="(\w+)"', person.reply["html"])[1]
        return person.send("start", consent=shown)

    short_lines(text={"consent": "We keep it for a year."})
    person = Person(site, "short").arrive()
    short_lines(text={"consent": "We keep it for ever."})
    assert agree().screen == "consent"
    assert "was changed" in person.reply["html"]
    assert "for ever" in person.reply["html"]
    assert stored(site, tables.sessions) == []
    short_lines(text={"consent": "We keep it for ever."}, quota=7)
    assert agree().screen == "instructions"


def test_a_simulated_session_needs_the_key(site):
    stranger = Person(site, "lines-sampling")
    for simulator in ({}, {"proof": "0" * 64}, {"proof": "é"}):
        reply = stranger.post("start", simulator={"seed": 1, "model": "x"} | simulator)
        assert reply.status_code == 403
    key = simulation_key(site.extensions["catalogue"].database)
    assert key not in stranger.post("task").text
    assert stored(site, tables.sessions) == stored(site, tables.study_versions) == []
    assert stranger.start_simulated().session.kind == "simulated"


def test_simulate_finds_the_key_only_on_the_servers_own_account(site, sqlite_url, tmp_path):
    elsewhere = os.environ | {"XDG_CONFIG_HOME": str(tmp_path / "another-machine")}
    key = simulation_key(site.extensions["catalogue"].database)
    with Server(sqlite_url) as server:
        command = ["simulate", "lines-sampling", "-n", 1, "--url", server.url]
        assert VARIABLE in categorylab(*command, env=elsewhere, ok=False).stderr
        categorylab(*command, env=elsewhere | {VARIABLE: key})
    assert len(stored(site, tables.sessions)) == 1


def test_from_another_browser_a_withdrawal_hides_the_answers_and_can_be_undone(app, database_url):
    short_lines()
    owner = Person(app, "short", "?id=ada").start().until("test").respond()
    before, trials = owner.session, owner.trials
    thief = Person(app, "short", "?id=ada").arrive()
    assert "researcher will check" in words(thief.send("withdraw").reply["html"])
    assert len(load_study("short", database_url)[0]) == 0
    with owner.catalogue.database.write() as connection:
        assert withdrawal.restore_held(connection, before.id)
        assert not withdrawal.restore_held(connection, before.id)
    assert (owner.arrive().step, owner.trials) == (before.step, trials)
    assert owner.finish().session.passed


@pytest.mark.parametrize("link", ["?id=ada", ""])
def test_the_first_browser_deletes_also_after_a_takeover(app, database, link):
    short_lines()
    owner = Person(app, "short", "?id=ada").start().until("test")
    Person(app, "short", "?id=ada").arrive().send("withdraw")
    assert "are deleted" in owner.send("withdraw", link=link).reply["html"]
    assert rows(database, tables.withdrawals) == rows(database, tables.trials) == []


def test_on_prolific_only_the_same_submission_takes_over_and_gets_the_code(app):
    short_lines(recruiting=ONLY_PROLIFIC)
    owner = Person(app, "short", PROLIFIC).start().until("test")
    for link in (PROLIFIC.replace("abc", "xyz"), "?PROLIFIC_PID=5f3c0a"):
        thief = Person(app, "short", link)
        assert thief.start().screen == thief.send("withdraw", link=link).screen == "already_started"
    owner.until("demographics")
    assert thief.arrive().screen == "already_done"
    assert "write to" in thief.reply["html"]
    assert ">DONE<" in Person(app, "short", PROLIFIC).arrive().finish().reply["html"]


@pytest.mark.parametrize(
    ("recruiting", "link", "identity"),
    [
        ({}, "?participant=ada", ("plain", "ada")),
        ({}, "?lab=2?PROLIFIC_PID=5f&amp;SESSION_ID=a", ("prolific", "5f")),
        ({}, "?fbclid=x&utm_source=y&source=poster", None),
        ({}, "?id=4711", ("plain", "4711")),
        (ONLY_SONA, "?id=4711", ("sona", "4711")),
        (RECRUITING, "?id=ada", ("plain", "ada")),
    ],
)
def test_a_plain_meaning_is_read(site, recruiting, link, identity):
    short_lines(recruiting=recruiting)
    person = Person(site, "short", link).start().finish()
    known = [(row.recruiter, row.recruiter_id) for row in stored(site, tables.identities)]
    assert known == ([identity] if identity else [])
    assert (way_out(person) == f"{CREDIT}4711") == (identity == ("sona", "4711"))


@pytest.mark.parametrize(
    ("recruiting", "link", "shape"),
    [
        (ONLY_PROLIFIC, "", ""),
        (ONLY_PROLIFIC, "?id=ada", "?id=…"),
        (ONLY_PROLIFIC, "?survey_code=4711", "?survey_code=…"),
        (ONLY_SONA, "?id=%SURVEY_CODE%", "?id=%SURVEY_CODE%"),
        ({}, "?STUDY_ID=77&SESSION_ID=abc", "?STUDY_ID=…&SESSION_ID=…"),
        ({}, "?workerId=ada", "?workerId=…"),
        ({}, "?5f3c0a77", "?…="),
    ],
)
def test_any_other_link_is_refused_and_noted_without_its_id(site, recruiting, link, shape):
    short_lines(recruiting=recruiting)
    assert "This link is incomplete" in Person(site, "short").post("start", link=link).text
    assert stored(site, tables.sessions) == []
    assert [(row.reason, row.link) for row in stored(site, tables.turnaways)] == [
        ("bad_link", shape)
    ]


def test_editing_the_recruiting_settings_detaches_nobody(site):
    short_lines()
    named = Person(site, "short", "?id=ada").start().until("test")
    short_lines(recruiting={"id_parameter": "who"})
    other = Person(site, "short", "?who=bo").start().until("test")
    nameless = Person(site, "short", "?whom=cy").start()
    short_lines(recruiting={"id_parameter": "whom"} | ONLY_PROLIFIC)
    assert nameless.arrive().screen == "instructions"
    for person in (named, other):
        assert Person(site, "short", person.link).arrive().step == person.step
    assert len(stored(site, tables.sessions)) == 3


def test_a_code_follows_the_file_and_survives_its_being_half_saved(site, sqlite_url):
    short_lines(recruiting={"prolific": {"completed": "TYPO"}})
    first, second = (Person(site, "short", f"?PROLIFIC_PID={n}").start() for n in "ab")
    file = short_lines(recruiting=ONLY_PROLIFIC)
    third = Person(site, "short", "?PROLIFIC_PID=c").start()
    assert ">DONE<" in first.finish().reply["html"]
    file.write_text(file.read_text().partition("DO")[0])
    assert ">DONE<" in second.finish().reply["html"]
    short_lines()
    assert ">DONE<" in third.finish().reply["html"]
    assert set(load_study("short", sqlite_url, with_ids=True)[1]["completion_code"]) == {"DONE"}


def test_an_unreadable_file_pauses_only_its_own_study(site):
    Path("studies/folder.toml").mkdir(parents=True)
    Path("studies/gone.toml").symlink_to("nowhere")
    Path("studies/deep.toml").write_text("a = " + "[" * 100_000)
    for name in ("folder", "gone", "deep"):
        assert Person(site, name).post("arrive").status_code == 404
        assert name in categorylab("check", name, ok=False).stderr


def test_one_address_holds_no_places_against_others_with_idle_sessions(app, database):
    short_lines(quota=2)
    secret = secret_key(database, "address")
    by_group = {assignment.address_group(secret, f"127.0.0.{n}"): f"127.0.0.{n}" for n in range(20)}
    hoarder, *others = by_group.values()
    hoard = [Person(app, "short", f"?id=x{n}", hoarder).start().screen for n in range(7)]
    assert hoard == ["instructions"] * 6 + ["full"]
    screens = [Person(app, "short", "", address).start().screen for address in others[:6]]
    assert screens == ["instructions"] * 5 + ["full"]


def test_a_recruiters_replacement_gets_in_until_the_quotas_are_met(site):
    short_lines(quota=1, recruiting=ONLY_PROLIFIC)
    people = [Person(site, "short", f"?PROLIFIC_PID=p{n}") for n in range(6)]
    left, *stayed = (person.start().until("test") for person in people[:3])
    for person in stayed:
        person.finish()
    for replacement in people[3:5]:
        assert replacement.start().session.condition == left.session.condition
    replacement.finish()
    assert people[5].start().screen == "closed"


def test_prolifics_preview_counts_nowhere_and_gets_no_code(site):
    short_lines(recruiting=ONLY_PROLIFIC)
    link = f"?PROLIFIC_PID={'a' * 24}&STUDY_ID={'b' * 24}&SESSION_ID="
    preview = Person(site, "short", f"{link}0k3x9zq1m2a").start().finish()
    assert (preview.session.kind, "DONE" in preview.reply["html"]) == ("preview", False)
    assert Person(site, "short", link + "c" * 24).start().session.kind == "real"


@pytest.mark.parametrize("link", ["?id=12", "?survey_code=12"])
def test_a_plain_or_sona_id_means_nothing_in_another_study(site, link):
    Person(site, "lines-categorization", link).start()
    assert Person(site, "lines-sampling", link).start().screen == "instructions"


@pytest.mark.parametrize("settings", [{"public_url": "https://lab.example"}, {"host": "0.0.0.0"}])
def test_a_public_server_offers_built_in_studies_only_as_previews(make_app, sqlite_url, settings):
    app = make_app(sqlite_url, **settings)
    assert Person(app, "lines-sampling").start().screen == "preview_only"
    printed = categorylab("preview", "lines-sampling", "--database", sqlite_url).stdout
    link = re.search(r"\?preview=\S+", printed)[0]
    assert Person(app, "lines-sampling", link).start().screen == "instructions"
    short_lines()
    assert Person(app, "short").start().screen == "instructions"


def test_nobody_starts_two_related_studies_at_once(make_app, postgres_url):
    app, together = make_app(postgres_url), Barrier(2)

    def start(study, number):
        together.wait()
        return Person(app, study, f"?PROLIFIC_PID=p{number}").start().screen

    with ThreadPoolExecutor(2) as pool:
        for number in range(25):
            screens = pool.map(start, ["lines-sampling", "lines-categorization"], [number] * 2)
            assert sorted(screens) == ["instructions", "screened_out"]


def test_declining_shows_the_same_on_a_reload_until_it_is_taken_back(site):
    short_lines(recruiting=RECRUITING)
    person = Person(site, "short", PROLIFIC)
    declined = person.send("leave", link=PROLIFIC, reason="no_consent").reply["html"]
    assert "no payment" in declined
    assert "close this page" not in declined
    assert person.arrive().reply["html"] == declined
    assert person.send("arrive", link=PROLIFIC, reconsiders=True).screen == "consent"
    assert person.start().send("leave", link=PROLIFIC, reason="no_consent").step == 0


def test_withdrawing_leads_back_with_the_code_that_is_due(site):
    short_lines(recruiting={"prolific": {"completed": "DONE", "withdrew": "LEFT"}})
    for name, screen, code, pay in (
        ("a", "test", "LEFT", "no pay"),
        ("b", "debrief", "DONE", "earned"),
    ):
        person = Person(site, "short", f"?PROLIFIC_PID={name}").start().until(screen)
        page = person.send("withdraw").reply["html"]
        assert (way_out(person).endswith(code), pay in page) == (True, True)
        assert person.arrive().reply["html"] == page
