// Browser events, sent by themselves. Each stays in storage until the server has it, and has a key
// by which the server knows a repeat.

import { kept, randomHex, send } from "./connection.js";

const MOST_A_REQUEST = 50;
const SETTLE_MS = 200;
const RETRY_MS = 3000;
const unsent = kept("events", "lasting");
let early = []; // from before this page knew its step
let step = null;
let timer = null;

// The screen that is now on show; null outside a session.
export function atStep(next) {
  step = next;
  if (step === null) return;
  if (early.length) unsent.set([...pending(), ...early.map((event) => ({ ...event, step }))]);
  early = [];
  timer ??= setTimeout(flush, SETTLE_MS);
}

export function log(kind, detail = {}) {
  const page_ms = Math.round(performance.now());
  const events = step === null ? early : pending();
  const last = events.at(-1);
  // Dragging a window's edge fires many resizes; only a size that lasts counts.
  const soon = last && Math.abs(page_ms - last.detail.page_ms) < SETTLE_MS;
  if (kind === "viewport" && last?.kind === kind && last.step === step && soon) events.pop();
  events.push({ kind, detail: { ...detail, page_ms }, step, key: randomHex(6) });
  if (step === null) return;
  unsent.set(events);
  clearTimeout(timer);
  // A hidden page may never run again.
  if (document.hidden) flush();
  else timer = setTimeout(flush, SETTLE_MS);
}

export function forgetEvents() {
  step = null;
  unsent.set([]);
}

const pending = () => unsent.get() ?? [];

export async function flush() {
  clearTimeout(timer);
  timer = null;
  const events = pending().slice(0, MOST_A_REQUEST);
  if (!events.length) return;
  const status = await send("events", { events }, { keepalive: true }).then(
    (response) => response.status,
    () => 503,
  );
  // After a takeover they wait until this browser has the session again.
  if (status === 404) return;
  if (status >= 500 || status === 429) return void (timer ??= setTimeout(flush, RETRY_MS));
  unsent.set(pending().filter((event) => !events.some(({ key }) => key === event.key)));
  return flush();
}

addEventListener("pagehide", flush);
