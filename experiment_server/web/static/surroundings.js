// The window around the study: its size, and the events that could change what was seen.

const MOST_EVENTS = 50;
const DRAG_MS = 200;
let events = [];

export function log(kind, detail = {}) {
  const page_ms = Math.round(performance.now());
  const last = events.at(-1);
  // Dragging a window's edge fires many resizes; only a size that lasts counts.
  if (kind === "viewport" && last?.kind === kind && page_ms - last.detail.page_ms < DRAG_MS) {
    events.pop();
  }
  events = [...events, { kind, detail: { ...detail, page_ms } }];
  events = events.slice(-MOST_EVENTS);
}

export function takeEvents() {
  const taken = events;
  events = [];
  return taken;
}

export function fitWindow() {
  const notice = document.getElementById("too-small");
  if (!notice) return;
  const { width, height, leastWidth, leastHeight } = notice.dataset;
  const scale = Math.min(innerWidth / width, innerHeight / height);
  document.documentElement.style.setProperty("--fit", scale);
  const stage = document.getElementById("stage");
  // An on-screen keyboard shrinks the window, and must not hide the form that opened it.
  const anySize = stage.querySelector("[data-ending], textarea");
  stage.hidden = !anySize && (innerWidth < leastWidth || innerHeight < leastHeight);
  notice.hidden = !stage.hidden;
}

function logViewport() {
  log("viewport", { width: innerWidth, height: innerHeight, pixel_ratio: devicePixelRatio });
}

function watchPixelRatio() {
  logViewport();
  const current = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
  current.addEventListener("change", watchPixelRatio, { once: true });
}

watchPixelRatio();
addEventListener("resize", () => {
  logViewport();
  fitWindow();
});
addEventListener("blur", () => log("blur"));
addEventListener("focus", () => log("focus"));
document.addEventListener("visibilitychange", () => log(document.hidden ? "hidden" : "visible"));
