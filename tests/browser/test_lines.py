"""The line tasks in real Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from categorylab.experiment_server.storage import tables
from tests.browser.visit import Visit, stored
from tests.processes import categorylab
from tests.studies import short_lines

# Each box on the page, with where its black line stands in it.
BOXES = """() => [...document.querySelectorAll("#stage svg")].map((svg) => {
    const box = svg.getBoundingClientRect(), line = svg.lastElementChild.getBoundingClientRect();
    return { width: box.width, height: box.height,
             position: 100 * (line.left + line.width / 2 - box.left) / box.width,
             tall: 100 * (box.bottom - line.top) / box.height };
})"""
FITS = """() => document.documentElement.scrollHeight <= innerHeight
    && document.documentElement.scrollWidth <= innerWidth"""


def previews(server, study):
    listed = categorylab("preview", study, "--url", server.url, "--database", server.database)
    return dict(line.split(": ") for line in listed.stdout.splitlines())


@pytest.mark.parametrize("study", ["lines-categorization", "lines-generalization"])
def test_each_response_type_by_keyboard_on_a_small_laptop(server, open_page, study):
    short_lines(base=study)
    one_category = study == "lines-generalization"
    for condition, link in previews(server, "short").items():
        page = open_page(1366, 600)  # what a browser leaves of a 1366 x 768 screen
        visit, drawn = Visit(page, link).to_test((1 if one_category else 2, 1, 3)), []
        assert condition.split("-")[0] not in page.url + page.content()
        while visit.screen == "test":
            *examples, item = page.evaluate(BOXES)
            drawn.append(item)
            assert page.evaluate(FITS)
            if "rating" in condition:
                expect(page.get_by_role("radio")).to_have_count(21)
                page.keyboard.press("Enter")  # nothing is chosen yet
                page.get_by_role("radio", name="50%", exact=True).focus()
                page.keyboard.press("ArrowRight")
                page.keyboard.press("ArrowRight")
                visit.press("Enter")
            else:
                visit.press("j")
        visit.finish()

        trials = stored(server, tables.trials, session_id=stored(server, tables.sessions)[-1].id)
        details = json.loads(trials[0].details)
        assert len(examples) == (4 if "four" in condition else 12) + (0 if one_category else 4)
        for box, trial in zip(examples + drawn, trials, strict=True):
            value = 100 * json.loads(trial.stimulus)[0]
            measured = box["position" if details["dimension"] == "position" else "tall"]
            assert (box["width"], box["height"]) == (185, 110)
            assert measured == pytest.approx(
                100 - value if details["reversed"] else value, abs=0.05
            )
        right = "not-A" if one_category else "A" if details["label_a"] == "Wuggam" else "B"
        expected = (None, 0.6) if "rating" in condition else (right, None)
        assert [(trial.choice, trial.rating) for trial in trials[-3:]] == [expected] * 3


@pytest.mark.parametrize(
    ("condition", "pages", "reminder"),
    [
        ("four", [("our catalogues", 0), ("Study these", 8)], "from our catalogues"),
        (
            "twelve-helpful",
            [
                ("our catalogues", 0),
                ("Study these", 8),
                ("helpful teacher", 8),
                ("Study these", 16),
            ],
            "A helpful teacher picked the last 8",
        ),
        ("twelve-random", [("16 objects at random", 0), ("Study these", 16)], "drawn at random"),
    ],
)
def test_each_cover_story(server, open_page, condition, pages, reminder):
    short_lines()
    page = open_page(1000, 560)
    visit = Visit(page, previews(server, "short")[condition]).agree().press("Space")
    assert visit.answer_checks((2, 2, 3)).screen == "instructions"
    visit.press("Space").answer_checks((2, 1, 3))
    for words, n_examples in pages:
        expect(visit.stage).to_contain_text(words)
        expect(page.get_by_role("img", name="A box with a line")).to_have_count(n_examples)
        visit.press("Space")
    while visit.screen == "test":
        expect(page.locator(".reminder")).to_contain_text(reminder)
        boxes = page.evaluate(BOXES)
        assert len(boxes) == n_examples + 1
        assert all(box["width"] < 160 for box in boxes)
        assert boxes[0]["width"] / boxes[0]["height"] == pytest.approx(185 / 110, abs=0.01)
        assert page.evaluate(FITS)
        visit.click("Blicket")
    visit.finish()
    assert len(stored(server, tables.trials)) == n_examples + 3


def test_a_small_window_is_told_before_the_start(server, open_page):
    short_lines(recruiting={"plain": {"unsuitable_device": "TOO-SMALL"}})
    page = open_page(400, 700)
    visit = Visit(page, f"{server.url}/s/short")
    expect(page.get_by_text("This window is too small")).to_be_visible()
    expect(page.get_by_text("I agree")).to_be_hidden()
    page.set_viewport_size({"width": 1300, "height": 700})
    expect(page.get_by_text("I agree")).to_be_visible()
    page.set_viewport_size({"width": 400, "height": 700})
    visit.click("I cannot make it larger")
    expect(page.locator("#code")).to_be_visible()
    expect(page.locator("#code")).to_have_text("TOO-SMALL")
    assert stored(server, tables.sessions) == []


def test_a_prolific_visit_from_link_to_redirect(server, open_page):
    short_lines(language="de", recruiting={"prolific": {"completed": "C0DE", "no_consent": "NOPE"}})
    page, loaded = open_page(), []
    page.route(re.compile("^https:"), lambda route: route.fulfill(body="intercepted"))
    page.on("response", lambda response: loaded.append(response))
    visit = Visit(page, f"{server.url}/s/short?PROLIFIC_PID=5f3c0a&STUDY_ID=7&SESSION_ID=s1")
    assert visit.screen == "consent"
    assert sum(len(response.body()) for response in loaded) < 100_000
    assert page.evaluate("[document.documentElement.lang, document.documentElement.translate]") == [
        "de",
        False,
    ]
    visit.click("I do not agree")
    expect(page.get_by_role("link")).to_have_attribute(
        "href", "https://app.prolific.com/submissions/complete?cc=NOPE"
    )
    page.reload()
    assert visit.screen == "no_consent"
    visit.click("Back to the start").to_test().finish()
    page.wait_for_url("https://app.prolific.com/submissions/complete?cc=C0DE")
    assert [identity.recruiter_id for identity in stored(server, tables.identities)] == ["5f3c0a"]
    assert "5f3c0a" not in server.log.read_text()


def test_a_double_click_answers_once_and_a_preview_can_start_again(server, open_page):
    short_lines()
    page = open_page()
    visit = Visit(page, previews(server, "short")["four"]).to_test()
    # The second click lands 300 ms after the next item appears.
    page.evaluate("""async () => {
        const click = (detail) => document.querySelector("[data-response]")
            .dispatchEvent(new MouseEvent("click", { detail, bubbles: true }));
        const next = new Promise((shown) =>
            new MutationObserver(shown).observe(stage, { childList: true }));
        click(1);
        await next;
        await new Promise((done) => setTimeout(done, 300));
        click(2);
    }""")
    visit.press("j")
    answers = [json.loads(trial.answer) for trial in stored(server, tables.trials) if trial.answer]
    assert answers == [{"response": "left"}, {"response": "right"}]
    assert visit.click("Start again").screen == "consent"
