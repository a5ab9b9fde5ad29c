// Shows what the server sends and returns the answers. The server holds the position.

import { kept, post, startAfresh } from "./connection.js";
import { atStep, flush, forgetEvents, log } from "./events.js";
import { halfFrame, tenths } from "./frames.js";
import { stopWaiting } from "./input.js";
import { preload } from "./pictures.js";
import { Screen } from "./screen.js";
import { takeAwayMs } from "./surroundings.js";

const REDIRECT_MS = 2500;
const stage = document.getElementById("stage");
const link = location.search;
const unsent = kept("unsent"); // the answer that the server has not yet acknowledged
const followed = kept("followed"); // what came after an answer; it travels with the next one
let running = new AbortController();
let step = null;
let busy = false;

function fail(body) {
  document.getElementById("error").hidden = false;
  throw new Error(body.message);
}

async function enter(route, message = { link }) {
  const { status, body } = await post(route, message);
  if (status !== 200) fail(body);
  document.getElementById("frame").innerHTML = body.frame;
  preload(body.images);
  return body;
}

async function respond(response) {
  unsent.set(response);
  let { status, body, attempts } = await post("respond", response);
  if (status === 404) {
    // Another browser took the session over; take it back, and keep the answer if it still fits.
    const reply = await enter("arrive");
    if (reply.step === response.step) ({ status, body } = await post("respond", response));
  }
  // Until its feedback has been seen, a reload sends the answer again and so gets that again.
  if (!body.feedback) unsent.set(null);
  if (attempts > 1) log("reconnected", { attempts });
  if (status === 200) return body;
  // Another tab has moved on, and the server knows where to.
  if (status === 404 || status === 409) return enter("arrive");
  return fail(body);
}

// Ends the run under way, wherever it is waiting.
function interrupt() {
  running.abort();
  stopWaiting();
  running = new AbortController();
  return running.signal;
}

async function run(reply) {
  const signal = interrupt();
  let last = null; // the screen that was just answered, and when
  while (!signal.aborted) {
    step = reply.step;
    const screen = new Screen(reply.html, reply.screen, step, signal);
    await leadUpTo(screen, reply.feedback, last);
    if (stage.querySelector("[data-ending]")) return end(reply, last !== null);
    if (step === null) return;
    // Time away on a page of text is the participant's own.
    if (!last?.screen.root) takeAwayMs();
    const { answer, at, onset, rt_ms, rt_lost } = await screen.answer();
    last = { screen, at };
    if (screen.pace.durationMs) {
      last.at = await screen.clear(at);
      screen.timing.stimulus_ms = tenths(last.at - onset);
    } else if (screen.root && !screen.pace.stays) screen.clear(0);
    const { feedback_ms, ...after } = followed.get()?.step === step ? followed.get().times : {};
    const timing = screen.root ? { ...after, ...screen.takeTiming() } : after;
    flush();
    reply = await respond({ step, answer, rt_ms, rt_lost, feedback_ms, timing });
  }
}

// Any feedback, then any gap, then the screen's first frame. Each is due by the browser's clock,
// counted from the answer, so a reply that comes within that time changes nothing.
async function leadUpTo(screen, feedbackHtml, last) {
  const { feedbackDelayMs = 0, gapMs = 0 } = last?.screen.pace ?? {};
  const times = {};
  const note = (name, milliseconds) => {
    times[name] = tenths(milliseconds);
    followed.set({ step: screen.step, times });
  };
  let end = last?.at ?? 0;
  let onset = null;
  if (feedbackHtml) {
    const feedback = new Screen(feedbackHtml, "feedback", screen.step, screen.signal);
    const due = end + feedbackDelayMs;
    const wasInTime = performance.now() < due + halfFrame();
    onset = await feedback.show(due);
    unsent.set(null);
    if (last) note("feedback_ms", onset - last.at);
    if (last?.screen.root) note("feedback_late_ms", wasInTime ? 0 : onset - due);
    end = (await feedback.answer()).at;
    if (gapMs) end = await feedback.clear(end);
  }
  const first = await screen.show(end + gapMs);
  if (!last?.screen.root) return;
  if (onset !== null) note("feedback_duration_ms", (gapMs ? end : first) - onset);
  note("gap_ms", gapMs || onset === null ? first - end : 0);
}

function end(reply, justFinished) {
  atStep(null);
  if (reply.screen === "withdrawn") document.getElementById("withdraw")?.remove();
  // Only finishing redirects by itself. Other endings, and a later visit, are there to be read.
  const way = stage.querySelector("[data-redirect]");
  if (way && justFinished && reply.screen === "done") {
    setTimeout(() => dialog().open || !way.isConnected || location.assign(way.href), REDIRECT_MS);
  }
}

const dialog = () => document.querySelector("dialog");
const actions = {
  start: (button) => enter("start", { link, consent: button.dataset.consent }),
  reconsider: () => enter("arrive", { link, reconsiders: true }),
  no_consent: () => enter("leave", { link, reason: "no_consent" }),
  unsuitable_device: () => enter("leave", { link, reason: "unsuitable_device" }),
  preview_again: startAfresh,
  ask_to_withdraw: () => dialog().showModal(),
  stay() {
    dialog().close();
    stage.querySelector("[data-focus]")?.focus();
  },
  skip(button) {
    interrupt();
    return respond({ step, skip_to: button.dataset.stage });
  },
  withdraw() {
    interrupt();
    unsent.set(null);
    forgetEvents();
    return enter("withdraw");
  },
};

addEventListener("click", async (event) => {
  const button = event.target.closest("[data-action]");
  const action = actions[button?.dataset.action];
  if (!action || busy) return;
  busy = true;
  const reply = await action(button);
  busy = false;
  if (reply) run(reply);
});

// Back and Forward can restore a frozen page, whose position may be out of date.
addEventListener("pageshow", (event) => event.persisted && location.reload());

const arrival = await enter("arrive");
const leftOver = unsent.get();
run(leftOver && arrival.step !== null ? await respond(leftOver) : arrival);
