// When a screen begins to take input. What comes earlier is ignored, and recorded.
// The stage has `data-ready` for as long as a press would count.

import { log } from "./events.js";

// Presses that follow each other more closely than this are mashing, and keep a page shut.
const MASHING_MS = 350;
const stage = document.getElementById("stage");
const notice = () => document.getElementById("too-early");

function setReady(isReady, dims) {
  stage.toggleAttribute("data-ready", isReady);
  const button = stage.querySelector("[data-continue]");
  if (button && dims) button.ariaDisabled = isReady ? null : "true";
}

export class Gate {
  presses = 0;
  opens = Infinity;

  // `kind` is trial, feedback or page. It is shut until `begin`.
  constructor(kind) {
    this.kind = kind;
    this.wait = Number(notice().dataset[kind]);
  }

  begin(onset) {
    this.onset = onset;
    this.opens = onset + this.wait;
    this.watch();
  }

  watch() {
    const left = this.opens - performance.now();
    setReady(left <= 0, this.kind === "page");
    clearTimeout(this.timer);
    if (left > 0) this.timer = setTimeout(() => this.watch(), left + 1);
  }

  // Any key, whether or not it answers. A trial's time is never stretched.
  stir(at) {
    if (this.kind !== "page" || at >= this.opens) return;
    this.opens = Math.max(this.opens, at + Math.min(MASHING_MS, this.wait));
    this.watch();
  }

  admits(at) {
    if (at >= this.opens) return true;
    this.presses++;
    this.first ??= at;
    this.stir(at);
    // Nothing may appear beside a stimulus that is being judged.
    if (this.kind !== "trial") notice().hidden = false;
    return false;
  }

  end() {
    clearTimeout(this.timer);
    setReady(false);
    notice().hidden = true;
    if (!this.presses || this.onset === undefined) return;
    const first_ms = Math.round(this.first - this.onset);
    log("too_early", { presses: this.presses, first_ms, feedback: +(this.kind === "feedback") });
  }
}
