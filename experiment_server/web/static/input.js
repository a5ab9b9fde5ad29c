// Keys, taps and forms, turned into answers with the time of the event that gave them.

import { Gate } from "./gate.js";
import { keyNames } from "./keys.js";

const DOUBLE_CLICK_MS = 500;
const stage = document.getElementById("stage");
const held = new Set();
let waiting = null;

// `answered` resolves to { answer, at } for the first input that `gate` admits.
export function awaitAnswer(kind) {
  const gate = new Gate(kind);
  return { gate, answered: new Promise((resolve) => (waiting = { gate, resolve })) };
}

export function stopWaiting() {
  waiting?.gate.end();
  waiting = null;
}

function give(answer, event) {
  if (!waiting?.gate.admits(event.timeStamp)) return;
  waiting.resolve({ answer, at: event.timeStamp });
  stopWaiting();
}

function press(button, event) {
  const { response, field = "response" } = button.dataset;
  if (response !== undefined) give({ [field]: response }, event);
  else if ("continue" in button.dataset) give({}, event);
}

addEventListener("keydown", (event) => {
  const names = keyNames(event);
  const typing = event.target.matches?.("textarea, input:not([type=radio])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (stage.hidden || document.querySelector("dialog[open]")) return;
  const offered = [...stage.querySelectorAll("[data-key]")].filter((one) => !one.closest("[hidden]"));
  const button = names
    .map((name) => offered.find((one) => one.dataset.key.toLowerCase() === name))
    .find(Boolean);
  const activates = names[0] === " " || names[0] === "enter";
  // A key must be released before it counts again.
  if (event.repeat || held.has(event.code)) {
    if (button || activates) event.preventDefault();
    return;
  }
  held.add(event.code);
  if (activates || names[0].length === 1) waiting?.gate.stir(event.timeStamp);
  if (!button || (activates && event.target.matches?.("button, a"))) return;
  event.preventDefault();
  if (!button.form) press(button, event);
  else if (button.form.reportValidity()) give(Object.fromEntries(new FormData(button.form)), event);
});
addEventListener("keyup", (event) => {
  // macOS sends no keyup for a key that was released while Command was down.
  if (event.key === "Meta") held.clear();
  held.delete(event.code);
});
addEventListener("blur", () => held.clear());

stage.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  // The second half of a double click would land on a screen that nobody has looked at yet.
  const bounced = event.detail > 1 && event.timeStamp - waiting?.gate.onset < DOUBLE_CLICK_MS;
  if (!button) return;
  if (!bounced) return press(button, event);
  event.preventDefault();
  waiting.gate.admits(event.timeStamp); // to record it, if it was too early as well
});

stage.addEventListener("submit", (event) => {
  event.preventDefault();
  give(Object.fromEntries(new FormData(event.target)), event);
});

// The browser's own complaints would be in its language, not the study's.
stage.addEventListener(
  "invalid",
  ({ target }) => target.setCustomValidity(target.dataset.missing ?? ""),
  true,
);
stage.addEventListener("input", () => {
  for (const input of stage.querySelectorAll("input")) input.setCustomValidity("");
});
