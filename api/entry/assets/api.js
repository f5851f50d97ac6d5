// The participant's token, the server's clock, and calls to the API.

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
// Waits are randomized, so that many browsers do not retry at the same moment.
export const withJitter = (milliseconds) => milliseconds * (1 + Math.random());

// stored reads a value, after writing it if one is given. A browser may block storage, and then a reload loses the value.
export function stored(storage, key, value) {
  try {
    if (value !== undefined) window[storage].setItem(`dibs:${key}`, JSON.stringify(value));
    return JSON.parse(window[storage].getItem(`dibs:${key}`));
  } catch {
    return value ?? null;
  }
}

// takeSession returns the token that the address or the tab has, with its user and its end, or null.
export function takeSession() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  // Remove the token from the URL, so that a shared link does not contain it.
  if (location.hash) history.replaceState(null, "", location.pathname + location.search);
  // An empty token says that the shop has nobody signed in.
  const token = stored("sessionStorage", "token", given ?? undefined);
  try {
    const bytes = Uint8Array.from(atob(token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
    // A numeric id may have more digits than a JavaScript number keeps.
    const { sub, exp } = JSON.parse(new TextDecoder().decode(bytes).replace(/("sub"\s*:\s*)(-?\d+)/g, '$1"$2"'));
    return sub ? { token, user: sub, endsAt: 1000 * exp } : null;
  } catch {
    return null;
  }
}

// now() estimates the server's clock. Network delay only makes a serverTime look older, so the largest offset seen is the best one.
let clockOffset = -Infinity;
export const now = () => performance.now() + clockOffset;
export const until = (time) => Date.parse(time) - now();
export function setClock(serverTime, receivedAt = performance.now()) {
  clockOffset = Math.max(clockOffset, Date.parse(serverTime) - receivedAt);
}

// call never throws. Its trouble is "offline", "unreachable" or "busy" if the request is worth repeating. A session that is refused ends.
export async function call(path, session, body) {
  const abort = new AbortController();
  setTimeout(() => abort.abort(), 15_000);
  try {
    const headers = { "Content-Type": "application/json", ...(session && { Authorization: `Bearer ${session.token}` }) };
    const answer = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal: abort.signal });
    if (answer.status === 401 && session) session.endsAt = 0;
    const wait = 1000 * Number(answer.headers.get("Retry-After")) || 0;
    if (answer.status >= 500 || answer.status === 429) return { trouble: "busy", wait, content: {} };
    const content = await (answer.headers.get("Content-Type")?.startsWith("image/") ? answer.blob() : answer.json());
    return { ok: answer.ok, wait, content };
  } catch {
    return { trouble: navigator.onLine ? "unreachable" : "offline", wait: 0, content: {} };
  }
}

// backOff is the wait before a request that has failed so many times is sent again.
export const backOff = (failures, atLeast = 0) => withJitter(Math.max(Math.min(500 * 2 ** failures, 8000), atLeast));
