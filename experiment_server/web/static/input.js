// Keys, taps and forms, turned into answers with the time of the event that gave them.

const DOUBLE_CLICK_MS = 500;
const stage = document.getElementById("stage");
const held = new Set();
let waiting = null;

// Resolves to { answer, at } for the next input on the screen shown at `onset`.
export function nextAnswer(onset) {
  return new Promise((resolve) => (waiting = { onset, resolve }));
}

export function stopWaiting() {
  waiting = null;
}

function give(answer, event) {
  if (!waiting || event.timeStamp < waiting.onset) return;
  waiting.resolve({ answer, at: event.timeStamp });
  waiting = null;
}

function press(button, event) {
  const { response, field = "response" } = button.dataset;
  if (response !== undefined) give({ [field]: response }, event);
  else if ("continue" in button.dataset) give({}, event);
}

addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  const typing = event.target.matches?.("textarea, input:not([type=radio])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (stage.hidden || document.querySelector("dialog[open]")) return;
  const button = [...stage.querySelectorAll("[data-key]")].find(
    (candidate) => candidate.dataset.key.toLowerCase() === key && !candidate.closest("[hidden]"),
  );
  const activates = key === " " || key === "enter";
  // A key must be released before it counts again.
  if (event.repeat || held.has(event.code)) {
    if (button || activates) event.preventDefault();
    return;
  }
  held.add(event.code);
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
  const bounced = event.detail > 1 && event.timeStamp - waiting?.onset < DOUBLE_CLICK_MS;
  if (button && !bounced) press(button, event);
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
