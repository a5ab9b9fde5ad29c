"""The plankton task, and the runner's guarantees, in real Chromium."""

import csv
import json

import pytest
from playwright.sync_api import expect

from categorylab.experiment_server.storage import tables
from tests.browser.visit import Visit, stored
from tests.processes import categorylab, wait_until
from tests.studies import SHORT_PLANKTON, write_study


@pytest.fixture
def visit(server, open_page):
    """At the first trial."""
    return to_first_trial(open_page(), server)


def to_first_trial(page, server):
    write_study("plankton-deterministic", "plankton-deterministic")
    return (
        Visit(page, f"{server.url}/s/plankton-deterministic").agree().press("Space").press("Space")
    )


def buttons(server):
    return [json.loads(trial.answer)["response"] for trial in stored(server, tables.trials)]


def test_from_link_to_code_by_keys_with_a_reload_and_a_restart(server, open_page, tmp_path):
    write_study("short", "plankton-deterministic", design=SHORT_PLANKTON)
    page = open_page()
    visit = Visit(page, f"{server.url}/s/short").agree()
    species, given, screens = {}, [], set()
    while (screen := visit.screen) != "done":
        screens.add(screen)
        if screen == "demographics":
            page.keyboard.press("Tab")
            page.keyboard.type("29")
            visit.press("Enter")
        elif screen != "learn":
            visit.press("Space")
        else:
            specimen = page.locator(".plankton > svg").get_attribute("aria-label")
            choice, place = species.get(specimen, "A"), visit.place
            if len(given) == 2:
                page.reload()
                assert visit.place == place
                expect(page.locator(".plankton > svg")).to_have_attribute("aria-label", specimen)
            if len(given) == 6:
                server.kill()
            page.keyboard.press("f" if choice == "A" else "j")
            if len(given) == 6:
                expect(page.get_by_text("Reconnecting")).to_be_visible()
                server.start()
            visit.wait_to_leave(place)
            species[specimen] = page.locator(".outcome strong").inner_text()[-2]
            given.append((choice, species[specimen]))
    expect(page.get_by_text("Reconnecting")).to_be_hidden()
    assert screens >= {"instructions", "familiarisation", "feedback", "faq", "progress", "debrief"}

    (session,) = stored(server, tables.sessions)
    assert page.locator("#code").inner_text() == session.code
    assert (session.ended_by, session.demographics["age"]) == ("criterion", 29)
    categorylab("export", "short", "-o", "out", "--database", server.database)
    with (tmp_path / "out" / "trials.csv").open(encoding="utf-8-sig") as file:
        trials = list(csv.DictReader(file))
    shown_as = {"A": trials[0]["label_a"], "B": "AB".replace(trials[0]["label_a"], "")}
    assert [int(trial["trial"]) for trial in trials] == list(range(1, len(given) + 1))
    assert [(shown_as[t["choice"]], shown_as[t["category"]]) for t in trials] == given
    assert [(t["rt_ms"], t["rt_lost"]) for t in trials if t["rt_lost"]] == [("", "reloaded")]
    assert all(float(trial["rt_ms"]) > 0 for trial in trials[:2] + trials[3:])
    assert all(float(trial["feedback_ms"]) > 0 for trial in trials)
    waits = [float(trial["feedback_ms"]) for trial in trials]
    assert waits.index(max(waits)) == 6


def test_a_phone_takes_it_by_tap_without_cookies_or_storage(server, open_page):
    page = open_page(375, 667, has_touch=True, is_mobile=True)
    page.add_init_script(
        """for (const area of ["localStorage", "sessionStorage"])
             Object.defineProperty(window, area, { get() { throw new Error("denied"); } });"""
    )
    visit = Visit(page, f"{server.url}/s/plankton-deterministic")
    for name in ("I agree", "Continue", "Continue", "Species B"):
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        visit.do(page.get_by_role("button", name=name).tap)
    page.reload()
    assert visit.place == ("learn", "3")
    assert buttons(server) == ["right"]
    assert page.context.cookies() == []


def test_a_held_key_answers_once(server, visit):
    keyboard = visit.page.keyboard
    visit.do(lambda: keyboard.down("f")).press("Space")
    for _ in range(5):
        keyboard.down("f")  # auto-repeat
    visit.press("j").press("Space")
    keyboard.up("f")
    visit.press("f")
    assert buttons(server) == ["left", "right", "left"]


def test_a_reply_lost_on_its_way_back_is_asked_for_again(server, visit):
    def lose_reply(route):
        route.fetch()
        route.abort()

    visit.page.route("**/respond", lose_reply, times=2)
    assert visit.press("j").screen == "feedback"
    assert buttons(server) == ["right"]


def test_an_answer_given_offline_survives_a_reload(server, visit):
    visit.page.route("**/respond", lambda route: route.abort())
    visit.page.keyboard.press("j")
    expect(visit.page.get_by_text("Reconnecting")).to_be_visible()
    visit.page.goto("about:blank")
    assert buttons(server) == []
    visit.page.unroute("**/respond")
    visit.page.go_back()
    assert visit.screen == "feedback"
    assert buttons(server) == ["right"]


def test_a_second_tab_and_back_continue_at_the_right_trial(server, visit):
    other = Visit(visit.page.context.new_page(), visit.page.url)
    assert other.place == visit.place
    other.press("f").press("Space").press("f").press("Space")
    assert visit.press("j").place == other.place == ("learn", "4")
    visit.page.goto(f"{server.url}/health")
    visit.page.go_back()
    assert visit.place == ("learn", "4")
    assert buttons(server) == ["left", "left"]


def test_response_times_come_from_frame_and_event_timestamps(server, visit):
    visit.press("f").press("Space")
    # The page is busy for a second after the key event is made; that second is not the person's.
    visit.do(
        lambda: visit.page.evaluate("""async () => {
            await new Promise((done) => setTimeout(done, 300));
            const key = new KeyboardEvent("keydown", { key: "f", code: "KeyF" });
            window.made = key.timeStamp;
            while (performance.now() < made + 1000);
            dispatchEvent(key);
        }""")
    )
    visit.press("Space")
    visit.page.evaluate("dispatchEvent(new KeyboardEvent('keyup', { code: 'KeyF' }))")
    visit.press("j")
    _, second, third = stored(server, tables.trials)
    assert second.rt_ms >= 300
    assert third.previous_feedback_ms >= 1000


def test_the_window_its_changes_and_lost_focus_are_logged(server, visit):
    page = visit.page
    page.set_viewport_size({"width": 200, "height": 200})
    expect(page.get_by_text("too small")).to_be_visible()
    page.wait_for_timeout(400)
    page.set_viewport_size({"width": 900, "height": 700})
    page.wait_for_function("() => document.documentElement.style.getPropertyValue('--fit') > 2.3")
    page.evaluate("dispatchEvent(new Event('blur'))")
    wait_until(lambda: stored(server, tables.events, kind="blur"))
    events = stored(server, tables.events)
    sizes = [(e.detail["width"], e.detail["pixel_ratio"]) for e in events if e.kind == "viewport"]
    assert sizes == [(1366, 1), (200, 1), (900, 1)]
    assert {event.step for event in events[-3:]} == {2}


def test_withdrawing_asks_first_and_then_deletes(server, visit):
    visit.press("f")
    visit.page.get_by_role("button", name="Withdraw", exact=True).click()
    visit.page.get_by_role("button", name="Stay in the study").click()
    visit.press("Space")
    assert buttons(server) == ["left"]
    visit.page.get_by_role("button", name="Withdraw", exact=True).click()
    assert visit.click("Withdraw and delete").screen == "withdrawn"
    assert buttons(server) == []


HIDE = """(hidden) => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def test_a_response_time_is_kept_only_if_the_stimulus_was_in_view_throughout(server, visit):
    page = visit.page

    def look_away():
        page.evaluate("dispatchEvent(new Event('blur')); dispatchEvent(new Event('focus'))")

    def hide():
        page.evaluate(HIDE, True)
        page.evaluate(HIDE, False)

    def open_dialog():
        page.get_by_role("button", name="Withdraw", exact=True).click()
        page.get_by_role("button", name="Stay in the study").click()

    def shrink():
        page.set_viewport_size({"width": 200, "height": 200})
        expect(page.get_by_text("too small")).to_be_visible()
        page.set_viewport_size({"width": 900, "height": 700})
        expect(visit.stage).to_be_visible()

    def second_tab():
        Visit(page.context.new_page(), page.url).wait_to_leave(("", ""))

    for disturb in (look_away, hide, open_dialog, shrink, second_tab, page.reload):
        disturb()
        visit.press("f").press("Space")
    visit.press("f")
    look_away()  # during the feedback, which spoils no stimulus
    visit.press("Space").press("f")
    trials = stored(server, tables.trials)
    lost = ["unfocused", "hidden", "dialog", "too-small", "reloaded", "reloaded", None, None]
    assert [trial.rt_lost for trial in trials] == lost
    assert [trial.rt_ms is None for trial in trials] == [why is not None for why in lost]
    wait_until(lambda: len(stored(server, tables.events, kind="blur")) >= 2)
    blurs = stored(server, tables.events, kind="blur")
    assert (blurs[0].step, blurs[-1].step) == (trials[0].step, trials[6].step)


def test_events_outlive_a_lost_reply_an_outage_and_the_tab(server, visit):
    page = visit.page

    def lose_reply(route):
        route.fetch()
        route.abort()

    page.route("**/events", lose_reply)
    with page.expect_event("requestfailed"):
        page.evaluate("dispatchEvent(new Event('blur'))")
    server.kill()
    page.unroute("**/events")
    page.evaluate("for (let i = 0; i < 120; i++) dispatchEvent(new Event('focus'))")
    other, url = page.context.new_page(), page.url
    page.close()
    server.start()
    Visit(other, url).press("f")
    wait_until(lambda: len(stored(server, tables.events, kind="focus")) == 120)
    # The first is stored once. Closing the tab may have been a later loss of focus.
    blurs = stored(server, tables.events, kind="blur")
    assert [one.step for one in blurs if one.detail == blurs[0].detail] == [2]

    other.evaluate("dispatchEvent(new Event('blur')); location = 'about:blank'")
    other.wait_for_url("about:blank")  # closing a browser in mid-navigation can hang
    wait_until(lambda: len(stored(server, tables.events, kind="blur")) > len(blurs))
