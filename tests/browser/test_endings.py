"""Every way out, on every recruiter: what happened, the pay, the next step and the code."""

import re

import pytest
from playwright.sync_api import expect
from sqlalchemy import insert, update

from categorylab.experiment_server.storage import tables
from categorylab.experiment_server.storage.database import open_database
from tests.browser.visit import Visit
from tests.studies import short_lines

CREDIT = "https://school.sona-systems.com/webstudy_credit.aspx?experiment_id=1&credit_token=REWARD"
LINKS = {
    "prolific": "PROLIFIC_PID={id}&STUDY_ID=7&SESSION_ID=s{id}{again}",
    "sona": "survey_code={id}",
    "connect": "participantId={id}&assignmentId=a{id}{again}&projectId=7",
    "plain": "participant={id}",
}
CODES = {
    "no_consent": "DECLINED",
    "screened_out": "SCREENED",
    "unsuitable_device": "DEVICE",
    "failed_checks": "CHECKS",
    "withdrew": "WITHDREW",
    "full": "FULL",
}
ONE_CHECK = [{"question": "How many categories?", "options": ["One", "Two"], "correct": 2}]
UNPAID, PAID = "There is no payment or credit", "You have earned any payment or credit"


class Endings:
    def __init__(self, server, page, recruiter):
        self.server, self.page, self.recruiter = server, page, recruiter
        self.visit = Visit(page)

    def write(self, quota=100):
        completed = CREDIT if self.recruiter == "sona" else "REWARD"
        recruiting = {self.recruiter: CODES | {"completed": completed}, "related_studies": []}
        settings = {"checks": ONE_CHECK, "check_attempts": 2, "demographics": False}
        design = {"test_values": [30]}
        short_lines(self.recruiter, quota=quota, design=design, recruiting=recruiting, **settings)

    def open(self, person, again=""):
        link = LINKS[self.recruiter].format(id=person, again=again)
        self.page.goto(f"{self.server.url}/s/{self.recruiter}?{link}")
        return self.visit

    def open_elsewhere(self, person, again=""):
        """With no token, as in another browser."""
        self.page.evaluate("localStorage.clear(); sessionStorage.clear()")
        self.page.goto("about:blank")
        return self.open(person, again)

    def store(self, statement):
        database = open_database(self.server.database)
        with database.write() as connection:
            connection.execute(statement)
        database.close()

    def shows(self, screen, words, pay, code, reload=False):
        assert self.visit.screen == screen
        said = self.visit.stage.inner_text()
        assert words in said
        assert pay in said
        assert "write to the researcher" in said
        assert "close this page" not in said
        assert ("please return or cancel" in said) == (pay == UNPAID and self.recruiter != "plain")
        assert self.page.locator("#code").all_inner_texts() == ([code] if code else [])
        assert ("REWARD" in self.page.content()) == (screen == "done" or code == "REWARD")
        if code and self.recruiter == "prolific":
            back = f"https://app.prolific.com/submissions/complete?cc={code}"
            expect(self.page.get_by_role("link")).to_have_attribute("href", back)
        if reload:
            self.page.reload()
            assert (self.visit.screen, self.visit.stage.inner_text()) == (screen, said)


def take_every_ending(ends):
    page, recruiter = ends.page, ends.recruiter
    ends.write()
    visit = ends.open(101).click("I do not agree")
    ends.shows("no_consent", "chosen not to take part", UNPAID, "DECLINED", reload=True)
    visit.click("Back to the start")
    page.set_viewport_size({"width": 400, "height": 700})
    visit.click("I cannot make it larger")
    ends.shows("unsuitable_device", "larger screen", UNPAID, "DEVICE")
    page.set_viewport_size({"width": 1280, "height": 585})

    visit.click("Back to the start").agree()
    for left in (2, 1):
        expect(visit.press("Space").stage).to_contain_text(f"Attempts left: {left}")
        visit.answer_checks([1])
    ends.shows("failed_checks", "no attempts left", UNPAID, "CHECKS", reload=True)
    ends.open_elsewhere(101, again="b")
    ends.shows("failed_checks", "no attempts left", UNPAID, "CHECKS")

    ends.open(102).agree()
    page.get_by_role("button", name="Withdraw", exact=True).click()
    visit.click("Withdraw and delete")
    ends.shows("withdrawn", "Your answers are deleted", UNPAID, "WITHDREW", reload=True)

    ends.open(103).to_test([2]).press("f")
    proves = recruiter in ("prolific", "connect")
    if proves:
        assert ends.open_elsewhere(103).screen == "debrief"
    with page.expect_response("**/respond"):
        page.keyboard.press("Space")
    page.reload()  # before the page leaves for the recruiter by itself
    ends.shows("done", "answers are saved", PAID, None if recruiter == "sona" else "REWARD")
    if recruiter == "sona":
        expect(page.get_by_role("link")).to_have_attribute("href", f"{CREDIT}&survey_code=103")
    ends.open_elsewhere(103, again="b")
    ends.shows("already_done", "ask the researcher", PAID, None)

    if recruiter != "sona":  # whose codes name nobody across studies
        ends.store(insert(tables.earlier_participants).values(study=recruiter, recruiter_id="104"))
        ends.open(104)
        ends.shows("screened_out", "similar study", "If the study pays for screening", "SCREENED")
    ends.write(quota=0)
    ends.open(105)
    ends.shows("closed", "has closed", UNPAID, "FULL")
    ends.store(update(tables.studies).filter_by(name=recruiter).values(state="paused"))
    page.reload()
    ends.shows("paused", "is paused", UNPAID, "FULL")


@pytest.fixture
def page(open_page):
    page = open_page(1280, 585)
    page.route(re.compile("^https:"), lambda route: route.fulfill(status=204))
    return page


def test_every_ending_on_every_recruiter(server, page):
    for recruiter in LINKS:
        take_every_ending(Endings(server, page, recruiter))


def test_a_full_study_and_a_session_that_is_under_way_elsewhere(server, page):
    ends = Endings(server, page, "plain")
    condition = {"name": "only", "n_examples": 4, "response_type": "choice"}
    short_lines("plain", quota=1, conditions=[condition], recruiting={"plain": CODES})
    ends.open(101).agree()
    ends.open(102)
    ends.shows("full", "All places are taken", UNPAID, "FULL", reload=True)
    for recruiter in ("prolific", "connect"):
        ends = Endings(server, page, recruiter)
        ends.write()
        ends.open(103).agree()
        ends.open_elsewhere(103, again="b")
        ends.shows("already_started", "browser in which you began", "", None)


def test_a_finisher_withdraws_in_an_old_tab_and_keeps_the_code(server, page, open_page):
    ends = Endings(server, page, "prolific")
    ends.write()
    visit = ends.open(101).to_test([2]).press("f")
    expect(visit.stage).to_contain_text("What we told you about the examples was not true")
    assert Visit(open_page(), page.url).screen == "debrief"
    page.get_by_role("button", name="Withdraw", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("you keep any payment")
    visit.click("Withdraw and delete")
    ends.shows("withdrawn", "Your answers are deleted", PAID, "REWARD", reload=True)
