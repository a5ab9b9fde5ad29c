// Which key was meant, on any keyboard layout.

let isLatin = true; // going by the last letter that was typed

// The names that a press may go by, the likeliest first. A letter is where the layout has it, as on
// AZERTY and Dvorak; on a layout without Latin letters it is where the key's cap shows it.
export function keyNames({ key = "", code = "" }) {
  if (/^[\p{L}\p{M}]$/u.test(key)) isLatin = /\p{Script=Latin}/u.test(key);
  const [, letter, digit] = code.match(/^(?:Key(.)|Digit(.))$/) ?? [];
  // "Process" is a key that an input method has taken. AZERTY's digits would need Shift.
  const printed = !isLatin || key === "Process" ? (letter ?? digit) : digit;
  return [key, printed ?? key].map((name) => name.toLowerCase());
}

// Browsers take the arrow keys from one end of a row of radio buttons round to the other.
addEventListener("keydown", (event) => {
  if (!event.key?.startsWith("Arrow") || event.altKey || event.metaKey) return;
  const rating = document.querySelector(".rating div");
  if (rating && !rating.contains(event.target) && !document.querySelector("dialog[open]")) {
    // After a click beside the scale, the arrows still work it.
    (rating.querySelector(":checked") ?? rating.querySelector("[data-focus]")).focus();
  }
  const scale = document.activeElement.closest(".rating div, .scale");
  if (!scale) return;
  const onward = getComputedStyle(scale).direction === "rtl" ? "ArrowLeft" : "ArrowRight";
  const points = [...scale.querySelectorAll("input")];
  const move = event.key === onward || event.key === "ArrowDown" ? 1 : -1;
  const point = points[points.indexOf(document.activeElement) + move] ?? document.activeElement;
  event.preventDefault();
  point.focus();
  point.click();
});
