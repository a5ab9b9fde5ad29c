// Changing the page on the frame that is nearest to a moment, and knowing when that was.

let period = 1000 / 60;

export const halfFrame = () => period / 2;

// Resolves to the timestamp of the frame that shows the change; never, if `signal` aborts first.
export function inFrame(due, change, signal) {
  const ready = performance.now();
  return new Promise((resolve) => {
    let last = null;
    requestAnimationFrame(function tick(frame) {
      if (signal.aborted) return;
      // Screens run at 30 to 360 Hz. The average forgives a dropped frame.
      if (last !== null) period += 0.1 * (Math.min(frame - last, 34) - period);
      last = frame;
      if (frame < due - halfFrame()) return requestAnimationFrame(tick);
      change();
      // A frame's timestamp is its start, which can lie before there was anything to show.
      resolve(Math.max(frame, ready));
    });
  });
}

export function tenths(milliseconds) {
  return Math.max(0, Math.round(milliseconds * 10) / 10);
}
