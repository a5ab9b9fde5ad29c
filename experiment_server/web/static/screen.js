// One screen, from its first frame to its answer. Its timing is in the data attributes of its
// outer element; `Pace` on the server writes them.

import { atStep } from "./events.js";
import { halfFrame, inFrame, tenths } from "./frames.js";
import { awaitAnswer, stopWaiting } from "./input.js";
import { decoded } from "./pictures.js";
import { firstObstacle, fitWindow, inView, takeAwayMs, watchFromNow } from "./surroundings.js";

const stage = document.getElementById("stage");

export class Screen {
  timing = {};

  // Nothing more happens once `signal` aborts.
  constructor(html, name, step, signal) {
    Object.assign(this, { name, step, signal });
    this.content = document.createElement("div");
    this.content.innerHTML = html;
    for (const anchor of this.content.querySelectorAll("a:not([data-redirect])")) {
      anchor.target = "_blank";
    }
    this.root = this.content.querySelector("[data-paced]");
    const settings = Object.entries(this.root?.dataset ?? {});
    this.pace = Object.fromEntries(settings.map(([key, value]) => [key, Number(value)]));
    this.ready = decoded(this.content);
  }

  // Resolves to the timestamp of the screen's first frame, at `due` or as soon after as can be.
  async show(due = 0) {
    await this.ready;
    // What runs by the clock does not begin where it cannot be seen.
    if (this.root) {
      if (due > performance.now() + 100) await this.at(due - 100, () => {});
      await inView();
    }
    this.first = await this.at(due, () => {
      stage.replaceChildren(...this.content.childNodes);
      // The consent form and the endings take no answer, so they have nothing to wait for.
      stage.toggleAttribute("data-ready", this.step === null || !!stage.querySelector("[data-ending]"));
      stage.dataset.step = this.step ?? "";
      this.setPart(this.pace.fixationMs ? "fixation" : this.name);
      fitWindow();
      if (this.name !== "feedback" && this.name !== "learn") scrollTo(0, 0);
      stage.querySelector("[data-focus]")?.focus({ preventScroll: true });
      watchFromNow();
    });
    // Feedback comes with the next step, and belongs to the one that was answered.
    atStep(this.name === "feedback" ? this.step - 1 : this.step);
    return this.first;
  }

  // Resolves to { answer, at } and, for a screen that waited for it, { rt_ms, rt_lost }.
  async answer() {
    const { fixationMs, stimulusMs, deadlineMs, durationMs } = this.pace;
    let onset = this.first;
    const input = durationMs ? null : awaitAnswer(this.kind());
    if (fixationMs) {
      onset = await this.at(onset + fixationMs, () => this.setPart(this.name));
      this.timing.fixation_ms = tenths(onset - this.first);
      watchFromNow();
    }
    if (durationMs) return { answer: {}, at: onset + durationMs, onset };

    const timers = new AbortController();
    this.signal.addEventListener("abort", () => timers.abort(), { signal: timers.signal });
    let offset = null;
    if (stimulusMs) {
      const hide = () => this.root.classList.add("expired");
      inFrame(onset + stimulusMs, hide, timers.signal).then((frame) => (offset = frame));
    }
    input.gate.begin(onset);
    const inputs = [input.answered];
    if (deadlineMs) {
      const due = onset + deadlineMs + halfFrame();
      inputs.push(inFrame(due, () => {}, timers.signal).then((at) => ({ answer: {}, at })));
    }
    let { answer, at } = await Promise.race(inputs);
    stopWaiting();
    const measured = { rt_ms: tenths(at - onset), rt_lost: firstObstacle() };
    if (at - onset > deadlineMs) answer = {};
    else if (stage.querySelector("[data-then]")) ({ answer, at } = await this.confidence(answer));
    timers.abort();
    if (this.root) this.timing.stimulus_ms = tenths((offset ?? at) - onset);
    return { answer, at, onset, ...measured };
  }

  // Which of the study's waits for early input this screen has.
  kind() {
    if (this.name === "feedback" || this.name === "example") return "feedback";
    return stage.querySelector("[data-continue]") ? "page" : "trial";
  }

  // The confidence scale takes the place of the buttons.
  async confidence(answer) {
    const onset = await this.at(0, () => {
      stage.querySelector("[data-first]").hidden = true;
      stage.querySelector("[data-then]").hidden = false;
      this.root.focus({ preventScroll: true });
      this.setPart("confidence");
    });
    const { gate, answered } = awaitAnswer("trial");
    gate.begin(onset);
    const second = await answered;
    if (!firstObstacle()) this.timing.confidence_rt_ms = tenths(second.at - onset);
    return { answer: { ...answer, ...second.answer }, at: second.at };
  }

  // Resolves to the timestamp of the first frame without the stimulus.
  clear(due) {
    return this.at(due, () => this.root?.isConnected === false || this.setPart("blank"));
  }

  takeTiming() {
    const away_ms = tenths(takeAwayMs());
    return away_ms ? { ...this.timing, away_ms } : this.timing;
  }

  at(due, change) {
    return inFrame(due, change, this.signal);
  }

  setPart(part) {
    stage.dataset.screen = part;
    if (!this.root) return;
    const idle = part === "fixation" || part === "blank";
    for (const button of stage.querySelectorAll("button")) button.disabled = idle;
  }
}
