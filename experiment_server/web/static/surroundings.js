// The window around the study: its size, and whatever keeps the participant from seeing the stage.

import { log } from "./events.js";

// The reasons for which a response time can be lost, the most telling first.
const OBSTACLES = ["hidden", "too-small", "dialog", "unfocused"];
const present = new Set();
let met = new Set();
let waiting = [];
let awaySince = null;
let awayMs = 0;

const isCovered = () => [...present].some((obstacle) => obstacle !== "unfocused");

export function setObstacle(name, isThere) {
  if (isThere) met.add(name);
  present[isThere ? "add" : "delete"](name);
  const now = performance.now();
  if (awaySince !== null) awayMs += now - awaySince;
  awaySince = present.has("hidden") || present.has("unfocused") ? now : null;
  if (!isCovered()) for (const resolve of waiting.splice(0)) resolve();
}

// Call as a stimulus appears; `firstObstacle` then says what has been in its way.
export function watchFromNow() {
  met = new Set(present);
}

export const firstObstacle = () => OBSTACLES.find((obstacle) => met.has(obstacle)) ?? null;

export async function inView() {
  fitWindow();
  if (isCovered()) await new Promise((resolve) => waiting.push(resolve));
}

// The time away from the page since this was last asked.
export function takeAwayMs() {
  setObstacle("hidden", document.hidden);
  const taken = awayMs;
  awayMs = 0;
  return taken;
}

export function fitWindow() {
  const notice = document.getElementById("too-small");
  if (!notice) return;
  const { width, height, leastWidth, leastHeight } = notice.dataset;
  // On iOS a pinch shrinks the inner size, and not the room for the layout.
  const across = Math.max(innerWidth, document.documentElement.clientWidth);
  const down = Math.max(innerHeight, document.documentElement.clientHeight);
  const scale = Math.min(across / width, down / height);
  document.documentElement.style.setProperty("--fit", scale);
  const stage = document.getElementById("stage");
  // An on-screen keyboard shrinks the window, and must not hide the form that opened it.
  const anySize = stage.querySelector("[data-ending], textarea");
  stage.hidden = !anySize && (across < leastWidth || down < leastHeight);
  notice.hidden = !stage.hidden;
  const fitsTurned = down >= leastWidth && across >= leastHeight;
  document.getElementById("rotate").hidden = !(fitsTurned && navigator.maxTouchPoints);
  setObstacle("too-small", stage.hidden);
}

let pinch_zoom = 1;

function logViewport() {
  pinch_zoom = visualViewport.scale;
  const size = { width: innerWidth, height: innerHeight };
  log("viewport", { ...size, pixel_ratio: devicePixelRatio, pinch_zoom });
}

function watchPixelRatio() {
  logViewport();
  const current = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
  current.addEventListener("change", watchPixelRatio, { once: true });
}

watchPixelRatio();
setObstacle("hidden", document.hidden);
setObstacle("unfocused", !document.hasFocus());
addEventListener("resize", () => {
  logViewport();
  fitWindow();
});
visualViewport.addEventListener("resize", () => visualViewport.scale === pinch_zoom || logViewport());
for (const kind of ["blur", "focus"]) {
  addEventListener(kind, () => {
    setObstacle("unfocused", kind === "blur");
    log(kind);
  });
}
// Phones do not always say that a page has the focus again.
for (const kind of ["keydown", "pointerdown"]) {
  addEventListener(kind, () => setObstacle("unfocused", false), true);
}
document.addEventListener("visibilitychange", () => {
  setObstacle("hidden", document.hidden);
  log(document.hidden ? "hidden" : "visible");
});
// A dialog opens, closes, or is replaced with the frame around it.
new MutationObserver(() => setObstacle("dialog", !!document.querySelector("dialog[open]"))).observe(
  document.getElementById("frame"),
  { subtree: true, childList: true, attributeFilter: ["open"] },
);
