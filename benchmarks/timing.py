"""How exactly Chromium keeps a trial's durations, with 300 ms added to every request."""

import shutil
import tempfile
from contextlib import chdir

from playwright.sync_api import sync_playwright

from benchmarks.results import Result
from categorylab import load_study
from tests.browser.visit import Visit
from tests.processes import Server
from tests.studies import example

TRIALS = 100
FRAME_MS = 1000 / 60 + 0.1  # durations are logged to a tenth
SETTINGS = {"stimulus_ms": 500, "feedback_ms": 2500}
# Answers once the stimulus has gone, and times that apart from the page's own log.
PARTICIPANT = """() => {
    const prompt = fetch;
    window.fetch = (...request) =>
        new Promise((done) => setTimeout(done, 300)).then(() => prompt(...request));
    window.seen = [];
    let part, onset, answered;
    const watch = (frame) => {
        const gone = stage.querySelector(".expired");
        const now = stage.dataset.screen === "learn" && gone ? "gone" : stage.dataset.screen;
        if (now !== part && now === "learn") onset = frame;
        if (now !== part && now === "feedback") seen.at(-1).feedback_ms = frame - answered;
        if (now !== part && now === "gone") {
            seen.push({ stimulus_ms: frame - onset });
            setTimeout(() => {
                const key = new KeyboardEvent("keydown", { key: "f", code: "KeyF" });
                answered = key.timeStamp;
                dispatchEvent(key);
                dispatchEvent(new KeyboardEvent("keyup", { code: "KeyF" }));
            }, 50 * Math.random());
        }
        part = now;
    };
    new MutationObserver(() => watch(document.timeline.currentTime)).observe(stage, {
        subtree: true, attributes: true, childList: true,
    });
}"""


def run() -> list[Result]:
    if (program := shutil.which("chromium")) is None:
        return [Result("Durations within a frame", None, "%", note="needs Chromium")]
    phase = {"stimulus_ms": 500, "feedback_duration_ms": 100, "gap_ms": 100, "stop": {}}
    phase["blocks"] = TRIALS // 4
    with tempfile.TemporaryDirectory() as folder, chdir(folder), sync_playwright() as playwright:
        changes = {f"design__phases__training__{key}": value for key, value in phase.items()}
        example("three", conditions__0__quota=0, **changes)
        with Server(f"sqlite:///{folder}/ours.sqlite") as server:
            page = playwright.chromium.launch(executable_path=program).new_page()
            visit = Visit(page, f"{server.url}/s/three").agree().learn(until="phase")
            page.evaluate(PARTICIPANT)
            visit.press("Space")
            page.wait_for_timeout(TRIALS * 3200)
            page.get_by_role("heading", name="Test").wait_for(timeout=TRIALS * 1000)
            visit.press("Space")
            seen = page.evaluate("seen")[:TRIALS]
            logged = load_study("three", server.database)[0]
    results = []
    for name, setting in SETTINGS.items():
        errors = [abs(trial[name] - setting) for trial in seen]
        share = 100 * sum(error <= FRAME_MS for error in errors) / TRIALS
        off = max(abs(a[name] - b) for a, b in zip(seen, logged[name], strict=True))
        note = f"worst: {max(errors):.1f} ms; the log differs by at most {off:.1f} ms"
        what = f"`{name}` within a frame of {setting:,}, 300 ms added to every request"
        results.append(Result(what, share, "%", at_least=99, note=note))
    return results
