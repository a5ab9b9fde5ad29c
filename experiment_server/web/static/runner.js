// Shows what the server sends and returns the answers. The server holds the position.

import { kept, post, startAfresh } from "./connection.js";
import { nextAnswer, stopWaiting } from "./input.js";
import { fitWindow, log, takeEvents } from "./surroundings.js";

const REDIRECT_MS = 2500;
const stage = document.getElementById("stage");
const link = location.search;
const unsent = kept("unsent"); // the answer that the server has not yet acknowledged
const lastWait = kept("wait"); // for feedback; it travels with the next answer
let busy = false;

// Resolves to the timestamp of the frame that first shows `html`.
function show(html, screen, step) {
  const ready = performance.now();
  return new Promise((resolve) =>
    requestAnimationFrame((frame) => {
      stage.innerHTML = html;
      Object.assign(stage.dataset, { screen, step: step ?? "" });
      for (const anchor of stage.querySelectorAll("a:not([data-redirect])")) anchor.target = "_blank";
      fitWindow();
      if (screen !== "feedback" && screen !== "learn") scrollTo(0, 0);
      stage.querySelector("[data-focus]")?.focus({ preventScroll: true });
      // A frame's timestamp is its start, which can lie before there was anything to show.
      resolve(Math.max(frame, ready));
    }),
  );
}

function fail(body) {
  document.getElementById("error").hidden = false;
  throw new Error(body.message);
}

async function enter(route, message = { link }) {
  const { status, body } = await post(route, message);
  if (status !== 200) fail(body);
  document.getElementById("frame").innerHTML = body.frame;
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
  unsent.set(null);
  if (attempts > 1) log("reconnected", { attempts });
  if (status === 200) return body;
  // Another tab has moved on, and the server knows where to.
  if (status === 404 || status === 409) return enter("arrive");
  return fail(body);
}

async function run(reply) {
  let answeredAt = null;
  for (;;) {
    if (reply.feedback) {
      const onset = await show(reply.feedback, "feedback", reply.step);
      if (answeredAt !== null) lastWait.set({ step: reply.step, ms: tenths(onset - answeredAt) });
      await nextAnswer(onset);
    }
    const onset = await show(reply.html, reply.screen, reply.step);
    if (stage.querySelector("[data-ending]")) return end(reply, answeredAt !== null);
    if (reply.step === null) return;
    const { answer, at } = await nextAnswer(onset);
    answeredAt = at;
    const feedback_ms = lastWait.get()?.step === reply.step ? lastWait.get().ms : null;
    const timing = { rt_ms: tenths(at - onset), feedback_ms };
    reply = await respond({ step: reply.step, answer, ...timing, events: takeEvents() });
  }
}

function tenths(milliseconds) {
  return Math.max(0, Math.round(milliseconds * 10) / 10);
}

function end(reply, justFinished) {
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
  withdraw() {
    stopWaiting();
    unsent.set(null);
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
