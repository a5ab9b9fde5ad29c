// Talking to the server: every request is repeated until it is answered.

const { api, person, preview } = document.body.dataset;
const TIMEOUT_MS = 15000;
const LONGEST_PAUSE_MS = 3000;

// Browsers may refuse storage altogether; the study must run without it.
function stored(area, key, value) {
  try {
    if (value === undefined) return JSON.parse(window[area].getItem(key));
    window[area].setItem(key, JSON.stringify(value));
  } catch {}
  return null;
}

function ownToken() {
  // A preview starts afresh in each tab. History state outlives a reload where storage is off.
  const area = preview === undefined ? "localStorage" : "sessionStorage";
  const fresh = Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");
  const token = stored(area, `categorylab:${person}`) ?? history.state?.token ?? fresh;
  stored(area, `categorylab:${person}`, token);
  history.replaceState({ token }, "");
  return token;
}

const token = ownToken();

// For previews, which keep all that they know in this tab.
export function startAfresh() {
  stored("sessionStorage", `categorylab:${person}`, null);
  history.replaceState(null, "");
  location.reload();
}

// A value that outlives a reload of this tab.
export function kept(name) {
  let value = stored("sessionStorage", `categorylab:${person}:${name}`);
  return {
    get: () => value,
    set: (next) => stored("sessionStorage", `categorylab:${person}:${name}`, (value = next)),
  };
}

// Resolves to { status, body, attempts } for any answer that repeating would not change.
export async function post(route, message) {
  const banner = document.getElementById("reconnecting");
  const slow = setTimeout(() => (banner.hidden = false), 2000);
  for (let attempts = 1; ; attempts++) {
    const abort = new AbortController();
    const timer = setTimeout(() => abort.abort(), TIMEOUT_MS);
    try {
      const response = await fetch(api + route, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ token, ...message }),
        signal: abort.signal,
      });
      if (response.status < 500 && response.status !== 429) {
        const body = await response.json();
        clearTimeout(slow);
        banner.hidden = true;
        return { status: response.status, body, attempts };
      }
    } catch {
      // No connection, or a proxy's page in place of ours.
    } finally {
      clearTimeout(timer);
    }
    banner.hidden = false;
    // Jitter keeps a crowd from returning all at once after a restart.
    const pause = Math.min(LONGEST_PAUSE_MS, 150 * 2 ** attempts) * (0.5 + Math.random() / 2);
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}
