"""Early presses, keyboard layouts, the rating scale and small or zoomed windows."""

import json

from playwright.sync_api import expect

from categorylab.experiment_server.export import load_study
from categorylab.experiment_server.storage import tables
from tests.browser.visit import Visit, stored
from tests.processes import wait_until
from tests.studies import SHORT_PLANKTON, example, short_lines, write_study

# Presses F and Space in turn until the page has been `screen` for `ms`; returns what it is then.
MASH = """([screen, ms]) => new Promise((done) => {
    let since = null;
    const timer = setInterval(() => {
        if (stage.dataset.screen === screen) since ??= performance.now();
        if (since && performance.now() > since + ms) {
            clearInterval(timer);
            return done(stage.dataset.screen);
        }
        for (const [key, code] of [["f", "KeyF"], [" ", "Space"]])
            for (const type of ["keydown", "keyup"])
                dispatchEvent(new KeyboardEvent(type, { key, code }));
    }, 15);
})"""
PRESS = """([key, code]) => ["keydown", "keyup"]
    .forEach((type) => dispatchEvent(new KeyboardEvent(type, { key, code })))"""
FITS = """() => document.documentElement.scrollHeight <= innerHeight
    && document.documentElement.scrollWidth <= innerWidth"""


def test_mashing_gives_no_instant_answer_and_skips_no_page(server, open_page):
    write_study("short", "plankton-deterministic", design=SHORT_PLANKTON, early_input={})
    page = open_page()
    visit = Visit(page, f"{server.url}/s/short").agree().press("Space").press("Space")
    assert page.evaluate(MASH, ["faq", 1800]) == "faq"
    expect(page.get_by_text("That was too quick")).to_be_visible()
    assert visit.press("Space").screen == "learn"
    expect(page.get_by_text("That was too quick")).to_be_hidden()

    (faq,) = [e for e in stored(server, tables.events) if e.detail.get("screen") == "faq"]
    wait_until(lambda: stored(server, tables.events, kind="too_early", step=faq.step))
    early = stored(server, tables.events, kind="too_early")
    trials, people = load_study("short", server.database)
    assert len(trials) == 3
    assert trials["rt_ms"].min() >= 100
    on_trials = [one for one in early if one.step != faq.step and not one.detail["feedback"]]
    assert set() < {one.step for one in on_trials} <= set(trials["step"])
    assert all(one.detail["first_ms"] <= 100 for one in on_trials)
    assert people["early_presses"][0] == sum(one.detail["presses"] for one in early) > 20


def test_an_early_press_leaves_the_deadline_where_it_was(server, open_page):
    phase = {"deadline_ms": 400, "catch_trials": 0, "fixation_ms": 100}
    changes = {f"design__phases__training__{key}": value for key, value in phase.items()}
    early = {"trial_ms": 399, "page_ms": 0}
    example("three", conditions__1__quota=0, early_input=early, **changes)
    page = open_page()
    Visit(page, f"{server.url}/s/three").agree().learn(until="phase")
    assert page.evaluate(MASH, ["learn", 100]) == "learn"
    (trial, *_) = wait_until(lambda: stored(server, tables.trials))
    assert trial.rt_lost == "timed-out"
    assert 380 < json.loads(trial.timing)["stimulus_ms"] < 700
    early = wait_until(lambda: stored(server, tables.events, kind="too_early", step=trial.step))
    assert early[0].detail["first_ms"] < 0  # during the fixation cross


def test_keys_work_on_any_layout_and_buttons_lie_as_the_keys_do(server, open_page):
    short_lines(language="he", checks=[], design={"test_values": [20, 30, 55, 80]})
    page = open_page()
    visit = Visit(page, f"{server.url}/s/short").agree()
    while visit.screen != "test":
        visit.press("Space")
    assert page.evaluate("getComputedStyle(document.body).direction") == "rtl"
    f, j = (page.locator(f"[data-key={key}]").bounding_box()["x"] for key in "fj")
    assert f < j
    visit.do(lambda: page.evaluate(PRESS, ["\N{CYRILLIC SMALL LETTER A}", "KeyF"]))
    visit.do(lambda: page.evaluate(PRESS, ["\N{HEBREW LETTER HET}", "KeyJ"]))
    page.evaluate(PRESS, ["u", "KeyF"])  # Dvorak has its F and J elsewhere
    visit.do(lambda: page.evaluate(PRESS, ["j", "KeyC"]))
    visit.do(lambda: page.evaluate(PRESS, ["f", "KeyY"]))
    answers = [json.loads(one.answer) for one in stored(server, tables.trials) if one.answer]
    assert [answer["response"] for answer in answers] == ["left", "right", "right", "left"]


def test_the_largest_display_fits_a_small_laptop_and_the_scale_has_ends(server, open_page):
    rated = {"name": "rated", "n_examples": 12, "response_type": "rating"}
    page = open_page(1280, 585)
    for name, labels in [("a", ["Blicket", "Wuggam"]), ("b", ["Schmetterlingsblütler", "Moos"])]:
        short_lines(name, "lines-categorization", conditions=[rated], design={"labels": labels})
        visit = Visit(page, f"{server.url}/s/{name}").to_test()
        assert page.evaluate(FITS)
        assert all(one.bounding_box()["height"] < 25 for one in visit.stage.locator("h2").all())
    expect(page.get_by_text("with the ← and → keys")).to_be_visible()
    for key in ("ArrowRight", "ArrowLeft"):
        page.mouse.click(300, 50)
        for _ in range(13):
            page.keyboard.press(key)
        visit.press("Enter")
    assert [one.rating for one in stored(server, tables.trials) if one.answer] == [1, 0]


def test_a_tablet_is_told_to_turn_and_its_pinch_is_logged(server, open_page):
    short_lines()
    page = open_page(768, 1024, has_touch=True, is_mobile=True)
    visit = Visit(page, f"{server.url}/s/short")
    expect(page.get_by_text("Turn your device")).to_be_visible()
    page.set_viewport_size({"width": 1024, "height": 768})
    visit.agree()
    page.context.new_cdp_session(page).send("Emulation.setPageScaleFactor", {"pageScaleFactor": 2})
    wait_until(lambda: 2 in [e.detail.get("pinch_zoom") for e in stored(server, tables.events)])
    expect(visit.stage).to_be_visible()

    zoomed = open_page(700, 400)
    zoomed.goto(f"{server.url}/s/short")
    expect(zoomed.get_by_text("If the page is zoomed in")).to_be_visible()
    expect(zoomed.get_by_text("Turn your device")).to_be_hidden()
