"""Studies of the general task, taken to the end in real Chromium, and their exports."""

import time

import pytest
from playwright.sync_api import expect

from categorylab.experiment_server.export import load_study
from categorylab.experiment_server.storage import tables
from tests.browser.visit import Visit, stored
from tests.processes import categorylab
from tests.studies import SHORT_PLANKTON, built_in, example

QUICK = {"gap_ms": 0, "feedback_duration_ms": 16, "catch_trials": 1}


def quick(phase, **settings):
    return {f"design__phases__{phase}__{key}": value for key, value in (QUICK | settings).items()}


def take(server, open_page, name, checks=(), people=1):
    for _ in range(people):
        visit = Visit(open_page(), f"{server.url}/s/{name}").agree().learn(checks)
    trials, participants = load_study(name, server.database, with_ids=True)
    assert set(participants["last_screen"]) == {"done"}
    return trials, participants, visit


def test_six_types(server, open_page):
    built_in("six-types", **quick("learning", blocks=4))
    trials, people, _ = take(server, open_page, "six-types", (2, 2, 3))
    structure = {"I": "AAAABBBB", "II": "AABBBBAA", "III": "AAABBABB", "IV": "AAABABBB"}
    structure |= {"V": "AAABBBBA", "VI": "ABBABAAB"}
    number = (4 * trials["x1"] + 2 * trials["x2"] + trials["x3"]).astype(int)
    assert list(trials["category"]) == [structure[people["type"][0]][n] for n in number]
    assert sorted(number[:16]) == sorted(2 * [*range(8)])
    # Someone who never forgets a shape errs at most once on each.
    assert list(trials["correct"][-33:]) in ([False] + [True] * 32, [True] * 32)
    assert set(trials["criterion_window"]) == {32}
    assert people["ended_by"][0] == "criterion"


def test_five_four(server, open_page):
    built_in("five-four", **quick("training"), **quick("transfer", blocks=1))
    trials, *_ = take(server, open_page, "five-four", (2, 2, 1))
    trials["bits"] = trials.filter(regex=r"^x\d").astype(int).astype(str).sum(axis=1)
    training, transfer = (trials[trials["stage"] == stage] for stage in ("training", "transfer"))
    assert training.groupby("category")["bits"].agg(set).to_dict() == {
        "A": {"1110", "1010", "1011", "1101", "0111"},
        "B": {"1100", "0110", "0001", "0000"},
    }
    assert training["correct"][-9:].all()
    assert transfer["bits"].nunique() == len(transfer) == 16
    assert set(transfer["confidence"]) == {0.75}
    assert transfer["category"].isna().all()
    assert (transfer["confidence_rt_ms"] > 0).all()


def test_gratings(server, open_page):
    few = {f"conditions__{c}__design__items__patches__{i}__n": 2 for c in range(4) for i in (0, 1)}
    built_in("gratings", **few, **quick("learning", blocks=1))
    trials, people, _ = take(server, open_page, "gratings", (2, 1, 2))
    assert sorted(trials["item"]) == ["a-1", "a-2", "b-1", "b-2"]
    delay = {"immediate": 500, "delayed": 2500}[people["feedback"][0]]
    assert trials["feedback_ms"].median() == pytest.approx(delay, abs=34)
    assert trials["fixation_ms"].median() == pytest.approx(500, abs=34)


def test_plankton_stories(server, open_page):
    closed = {f"conditions__{c}__quota": 0 for c in (0, 1)}
    built_in("plankton-stories", **closed, **{f"design__{k}": v for k, v in SHORT_PLANKTON.items()})
    visit = Visit(open_page(), f"{server.url}/s/plankton-stories").agree().press("Space")
    expect(visit.stage).to_contain_text("develop together")
    visit.learn((1, 2), until="questions")
    expect(visit.stage).to_contain_text("you reached the learning goal")
    expect(visit.learn(until="debrief").stage).to_contain_text("We made these stories up")
    trials, _ = load_study("plankton-stories", server.database)
    assert set(trials["cover_story"]) == {"dependent"}
    assert trials["correct"][-8:].all()


def test_symptoms_with_probabilistic_feedback_and_closing_questions(server, open_page):
    example("symptoms")
    visit = Visit(open_page(), f"{server.url}/s/symptoms").agree().learn(until="test")
    visit.page.keyboard.press("ArrowRight")
    visit.press("Enter")
    expect(visit.stage.locator(".words")).to_have_text("FeverRash <b>&</b> *itch*")
    visit.page.check("input[value='80']")
    visit.press("Enter").page.get_by_label("What rule").fill("=fever\nmostly")
    visit.page.get_by_label("The second").check()
    visit.page.get_by_label("4").check()
    visit.click("Continue").learn()
    trials, people = load_study("symptoms", server.database, with_ids=True)
    assert list(trials["block"]) == [1] * 6 + [2] * 6 + [1] * 2
    assert list(trials["rating"][-2:]) == [0.55, 0.8]
    answers = people.filter(like="question_").iloc[0].to_dict()
    assert answers == {
        "question_commoner": "The second",
        "question_hard": 4,
        "question_rule": "=fever\nmostly",
    }
    assert "question_rule" not in load_study("symptoms", server.database)[1]


def test_observation_and_feedback_by_blocked_and_interleaved(server, open_page):
    example("training")
    trials, people, _ = take(server, open_page, "training", people=4)
    assert people["condition"].nunique() == 4
    for (mode, order), own in trials[trials["stage"] == "training"].groupby(["mode", "order"]):
        assert list(own["phase"]) == [{"feedback": "learn", "observation": "study"}[mode]] * 6
        assert own["choice"].notna().all() == (mode == "feedback")
        assert own["stimulus_ms"].notna().all()
        if order == "blocked":
            assert "".join(own["category"]) in ("AAABBB", "BBBAAA")
    assert (trials.groupby(["participant", "item"])["x1"].nunique() == 1).all()
    assert trials["x1"].nunique() > 20


def test_learning_then_a_reversal_then_old_or_new_with_a_reload_on_every_screen(server, open_page):
    example("reversal")
    visit = Visit(open_page(), f"{server.url}/s/reversal").agree()

    def disturb():
        place = visit.place
        if place[0] == "feedback":
            return
        shown = visit.stage.inner_html()
        if place[1] in ("5", "12"):
            server.kill()
            server.start()
        visit.page.reload()
        assert (visit.place, visit.stage.inner_html()) == (place, shown)

    visit.learn(before_each=disturb)
    trials, _ = load_study("reversal", server.database)
    taught = trials.dropna(subset="category").groupby(["stage", "item"])["category"].agg("".join)
    assert list(taught["learning"]) == ["AA", "BB"]
    assert list(taught["reversal"]) == ["BB", "AA"]
    memory = trials[trials["stage"] == "memory"].set_index("item")
    assert memory["old"].to_dict() == {"one": True, "two": True, "lure": False}
    assert memory["said_old"].notna().all()
    assert memory["choice"].isna().all()
    assert list(trials["rt_lost"][2:]) == ["reloaded"] * 11


def test_a_slow_network_changes_no_duration(server, open_page):
    timing = {"fixation_ms": 200, "stimulus_ms": 500, "feedback_delay_ms": 900, "gap_ms": 200}
    settings = quick("training", **timing, feedback_duration_ms=300, catch_trials=0, blocks=2)
    example("three", conditions__1__quota=0, **settings)
    page = open_page()
    visit = Visit(page, f"{server.url}/s/three").agree().learn(until="phase")
    page.evaluate("""() => {
        const prompt = fetch;
        window.lag = 300;
        window.fetch = (...request) =>
            new Promise((done) => setTimeout(done, lag)).then(() => prompt(...request));
    }""")
    visit.press("Space")
    for number in range(6):
        page.locator("#stage[data-screen=learn] .expired").wait_for()
        expect(page.locator(".stimulus svg")).to_be_hidden()
        page.evaluate(f"lag = {1400 if number == 4 else 300}")
        visit.press("f")
    visit.press("f")
    trials = load_study("three", server.database)[0][:6]
    # Other tests share the processor, so a frame may be dropped. benchmarks/timing.py counts them.
    expected = timing | {"feedback_ms": 900, "feedback_duration_ms": 300}
    del expected["feedback_delay_ms"]
    assert trials[list(expected)].median().to_dict() == pytest.approx(expected, abs=17)
    assert list(trials["feedback_late_ms"] > 0) == [False] * 4 + [True, False]
    assert trials["feedback_ms"][4] > 1400


def test_a_reload_while_the_feedback_is_due_does_not_lose_it(server, open_page):
    example("three", conditions__0__quota=0)
    visit = Visit(open_page(), f"{server.url}/s/three").agree().learn(until="learn")
    with visit.page.expect_response("**/respond") as reply:
        visit.page.keyboard.press("f")
    reply.value.finished()
    visit.page.wait_for_timeout(100)
    visit.page.reload()
    assert visit.screen == "feedback"
    visit.page.reload()
    assert (visit.screen, len(stored(server, tables.trials))) == ("learn", 1)


def test_a_deadline_passes_and_the_task_waits_for_someone_who_has_left(server, open_page):
    example("three", conditions__1__quota=0, **quick("training", deadline_ms=200, catch_trials=0))
    visit = Visit(open_page(), f"{server.url}/s/three").agree().learn(until="phase")
    expect(visit.stage).to_contain_text("0.2 seconds")
    visit.page.keyboard.press("Space")
    expect(visit.stage).to_contain_text("Are you still there?")
    time.sleep(0.5)
    trials, _ = load_study("three", server.database)
    assert list(trials["rt_lost"]) == ["timed-out"] * 5
    assert trials[["choice", "rt_ms"]].isna().all(axis=None)
    assert trials["timed_out"].all()


def test_a_preview_skips_to_any_phase(server, open_page):
    example("reversal")
    printed = categorylab("preview", "reversal", "--url", server.url, "--database", server.database)
    visit = Visit(open_page(), printed.stdout.split()[1]).agree()
    expect(visit.click("memory").stage).to_contain_text("Memory test")
    expect(visit.press("Space").stage).to_contain_text("Did you see this earlier?")
    expect(visit.click("overview").stage).to_contain_text("Examples")
    assert visit.click("end").learn().screen == "done"
    assert [session.kind for session in stored(server, tables.sessions)] == ["preview"]
