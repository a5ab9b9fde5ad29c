// Conveniences on top of pages that work without them.

const REFRESH_MS = 5000;

function showLocalTimes(root) {
  const style = { dateStyle: "medium", timeStyle: "short" };
  for (const time of root.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
  }
}

// Replaces each [data-live] part with its counterpart in a fresh copy of the page.
async function refresh() {
  const parts = document.querySelectorAll("[data-live]");
  if (!parts.length || document.hidden) return;
  const response = await fetch(location.href).catch(() => null);
  // The login has ended, or the participant was erased.
  if (response?.redirected || response?.status === 404) return location.reload();
  const html = response?.ok ? await response.text().catch(() => null) : null;
  document.getElementById("offline").hidden = html !== null;
  if (html === null) return;
  const fresh = new DOMParser().parseFromString(html, "text/html");
  showLocalTimes(fresh);
  for (const part of parts) {
    const next = fresh.getElementById(part.id);
    if (!next || next.isEqualNode(part) || isInUse(part)) continue;
    const { scrollLeft, scrollTop } = part.querySelector(".scroll") ?? {};
    part.replaceWith(next);
    next.querySelector(".scroll")?.scrollTo(scrollLeft, scrollTop);
  }
}

function isInUse(part) {
  const selection = getSelection();
  const selected = !selection.isCollapsed && part.contains(selection.anchorNode);
  return selected || part.querySelector(":focus-visible, :active");
}

async function keepFresh() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    await refresh();
  }
}

async function copy(button) {
  const source = document.getElementById(button.dataset.copy);
  source.select();
  // The clipboard interface exists only under HTTPS and on localhost.
  if (navigator.clipboard) await navigator.clipboard.writeText(source.value);
  else document.execCommand("copy");
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

async function download(form) {
  const [button, status] = [form.querySelector("button"), form.querySelector("[role=status]")];
  const say = (text, tone) => {
    Object.assign(status, { textContent: text, className: `note typed ${tone}`, hidden: false });
  };
  button.disabled = true;
  say("Preparing… Keep this page open.", "warn");
  try {
    const response = await fetch(form.action, {
      method: "POST",
      body: new FormData(form),
      headers: { Accept: "application/json" },
    });
    if (!response.ok) return say((await response.json()).message, "bad");
    const name = response.headers.get("Content-Disposition").split("filename=")[1];
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    say(`Downloaded ${name}.`, "good");
  } catch {
    say("The connection ended before the file was ready. Try again, or use the command line.", "bad");
  } finally {
    button.disabled = false;
  }
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches("[data-back]")) history.back();
});
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) event.preventDefault();
  if (form.matches(".download")) {
    event.preventDefault();
    download(form);
  }
});
document.addEventListener("visibilitychange", refresh);
showLocalTimes(document);
keepFresh();
