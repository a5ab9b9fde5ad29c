// Talking to the server: every request is repeated until it is answered.

const { api, person, preview } = document.body.dataset;
const TIMEOUT_MS = 15000;
const LONGEST_PAUSE_MS = 3000;
// A preview starts afresh in each tab.
const LASTING = preview === undefined ? "localStorage" : "sessionStorage";

// Browsers may refuse storage altogether; the study must run without it.
function stored(area, key, value) {
  try {
    if (value === undefined) return JSON.parse(window[area].getItem(key));
    window[area].setItem(key, JSON.stringify(value));
  } catch {}
  return null;
}

export function randomHex(bytes) {
  const drawn = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(drawn, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

function ownToken() {
  // History state outlives a reload where storage is off.
  const token = stored(LASTING, `categorylab:${person}`) ?? history.state?.token ?? randomHex(16);
  stored(LASTING, `categorylab:${person}`, token);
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

// A value that outlives a reload of this tab or, if `lasting`, the tab itself.
export function kept(name, lasting = false) {
  const [area, key] = [lasting ? LASTING : "sessionStorage", `categorylab:${person}:${name}`];
  let value = null;
  return {
    get: () => stored(area, key) ?? value,
    set: (next) => stored(area, key, (value = next)),
  };
}

export const address = (route) => api + route;

export function send(route, message, options) {
  const headers = { "Content-Type": "application/json" };
  const body = JSON.stringify({ token, ...message });
  return fetch(address(route), { method: "POST", headers, body, ...options });
}

// Resolves to { status, body, attempts } for any answer that repeating would not change.
export async function post(route, message) {
  const banner = document.getElementById("reconnecting");
  const slow = setTimeout(() => (banner.hidden = false), 2000);
  for (let attempts = 1; ; attempts++) {
    const abort = new AbortController();
    const timer = setTimeout(() => abort.abort(), TIMEOUT_MS);
    try {
      const response = await send(route, message, { signal: abort.signal });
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
