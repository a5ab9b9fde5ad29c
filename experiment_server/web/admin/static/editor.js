// The study editor: saves, checks and uploads without leaving the text, and numbers its lines.

const [editor, upload, text, gutter] = ["editor", "upload", "text", "gutter"].map((id) =>
  document.getElementById(id),
);
const verdict = () => document.getElementById("verdict");
let saved = "unsaved" in verdict().dataset ? null : text.value;

function numberLines() {
  const marked = Array.from(verdict().querySelectorAll("[data-line]"), (one) => +one.dataset.line);
  const numbers = text.value.split("\n").map((_, index) => {
    const number = document.createElement(marked.includes(index + 1) ? "mark" : "span");
    number.textContent = index + 1;
    return number;
  });
  gutter.replaceChildren(...numbers);
  gutter.scrollTop = text.scrollTop;
}

function goToLine(line) {
  const lines = text.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, one) => sum + one.length + 1, 0);
  text.focus();
  text.setSelectionRange(start, start + (lines[line - 1] ?? "").length);
  text.scrollTo(0, (gutter.children[line - 1]?.offsetTop ?? 0) - text.clientHeight / 3);
}

function say(message, tone) {
  document.querySelector("main > .note")?.remove();
  verdict().querySelector("#said")?.remove();
  const note = document.createElement("p");
  Object.assign(note, { id: "said", className: `note ${tone}`, textContent: message });
  verdict().prepend(note);
}

async function send(name, value) {
  const [body, typed] = [new FormData(editor), text.value];
  body.set(name, value);
  const response = await fetch(editor.getAttribute("action"), { method: "POST", body }).catch(() => null);
  const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  // Another text means that someone saved just after us, and this tab has not seen theirs.
  if (page.getElementById("text")?.value !== typed) {
    const said = page.querySelector("[role=alert]")?.textContent;
    return say(`${said ?? "This did not go through."} Your text is still here.`, "bad");
  }
  for (const id of ["verdict", "files"]) document.getElementById(id).replaceWith(page.getElementById(id));
  document.querySelector("main > .note")?.remove();
  if (!("unsaved" in verdict().dataset)) saved = typed;
  if (response.redirected) say(page.querySelector("main > .note")?.textContent ?? "Saved.", "good");
  numberLines();
  if (value !== "check" || document.activeElement.closest("#editor")) verdict().scrollIntoView({ block: "nearest" });
}

// Resolves to why the server refused, or to nothing.
async function refusal(action, body) {
  try {
    const options = { method: "POST", body, headers: { Accept: "application/json" } };
    const response = await fetch(action, options);
    return response.ok ? "" : (await response.json()).message;
  } catch {
    return "This did not go through. Try again.";
  }
}

function report(message, tone) {
  const status = upload.querySelector("[role=status]");
  Object.assign(status, { textContent: message, className: `note typed ${tone}`, hidden: false });
}

// One at a time, so that no request is large and one bad file stops no other.
async function addFiles() {
  const [files, refusals] = [[...upload.elements.files.files], []];
  for (const [index, file] of files.entries()) {
    report(`Adding ${index + 1} of ${files.length}…`, "warn");
    const body = new FormData(upload);
    body.set("files", file);
    const why = await refusal(upload.action, body);
    if (why) refusals.push(why.includes(file.name) ? why : `${file.name}: ${why}`);
  }
  await send("action", "check");
  const added = `Files added: ${files.length - refusals.length}.`;
  report([added, ...refusals].join("\n"), refusals.length ? "bad" : "good");
  if (!refusals.length) upload.reset();
}

async function removeFile(form) {
  const why = await refusal(form.action, new FormData(form));
  await send("action", "check");
  report(why || "The file is removed.", why ? "bad" : "good");
}

// On the window, so that the dashboard's own question has been asked by now.
addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (event.defaultPrevented || !form.closest("#editor, #upload, #files")) return;
  event.preventDefault();
  if (form === editor) send(submitter.name, submitter.value);
  else if (form === upload) addFiles();
  else removeFile(form);
});
addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  send("action", "save");
});
addEventListener("beforeunload", (event) => text.value !== saved && event.preventDefault());
editor.addEventListener("click", ({ target }) => target.dataset.line && goToLine(+target.dataset.line));
text.addEventListener("scroll", () => (gutter.scrollTop = text.scrollTop));
text.addEventListener("input", () => {
  if (text.value.split("\n").length !== gutter.children.length) numberLines();
});
numberLines();
