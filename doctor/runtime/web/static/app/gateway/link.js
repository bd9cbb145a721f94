// The connection to the gateway: signing in, renewing the pass, and reconnecting.

import { computed, signal } from "../../vendor/ui.js";
import { Disconnected, Refusal, Socket } from "./socket.js";

const PASS_KEY = "codex-doctor.pass";
const UNCONFIRMED =
  "This browser has forgotten its pass, but the gateway did not confirm ending it. " +
  "To end it, run codex-doctor page --sign-out-all.";
const SIGN_OUT_MS = 3000;
const RENEW_MS = 60 * 60 * 1000;
const LONGEST_PAUSE_MS = 10_000;

/** The phase is "connecting", "online", "reconnecting" or "signed-out". */
export const link = signal({ phase: "connecting" });
export const online = computed(() => link.value.phase === "online");

const events = new EventTarget();
let socket = null;
let retry = null;
let timer;

export function call(method, params = {}) {
  return online.peek() ? socket.call(method, params) : Promise.reject(new Disconnected());
}

/** Returns the function that stops listening. */
export function on(name, handle) {
  const listener = (event) => handle(event.detail);
  events.addEventListener(name, listener);
  return () => events.removeEventListener(name, listener);
}

/** Sign in with the pass in the address, or else with the one that this browser has kept. */
export function start() {
  addEventListener("hashchange", () => {
    const pass = takePassFromAddress();
    if (!pass) return;
    // A link that was opened is spent, even if this tab had no need of it.
    if (online.peek()) endPass(pass);
    else connect(pass, "link");
  });
  addEventListener("storage", ({ key, newValue }) => {
    if (key === PASS_KEY && !newValue) reloadSignedOut();
  });
  // An open socket keeps a page out of the back-forward cache.
  addEventListener("pagehide", () => {
    disconnect();
    if (online.peek()) link.value = { phase: "connecting" };
  });
  // A page in that cache misses events, such as a sign-out in another tab.
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    if (localStorage.getItem(PASS_KEY)) resume();
    else reloadSignedOut();
  });
  addEventListener("online", reconnectNow);
  addEventListener("focus", reconnectNow);
  const pass = takePassFromAddress();
  if (pass) connect(pass, "link");
  else resume();
}

export function signIn(token) {
  return connect(token, "form");
}

export async function signOut() {
  const pass = localStorage.getItem(PASS_KEY);
  const tooLate = new Promise((resolve) => setTimeout(resolve, SIGN_OUT_MS, false));
  const ended = await Promise.race([endPass(pass), tooLate]);
  localStorage.removeItem(PASS_KEY);
  if (ended) return reloadSignedOut();
  // With the gateway away, loading the page anew would show only the browser's own error.
  disconnect();
  link.value = { phase: "signed-out", problem: UNCONFIRMED };
}

/** Resolves to whether the gateway has confirmed it. */
function endPass(pass) {
  return call("page.signOut", { pass }).then(
    () => true,
    () => false,
  );
}

/** Loading the page anew leaves nothing of the sessions in it. */
function reloadSignedOut() {
  location.replace("/");
}

export function reconnectNow() {
  retry?.();
}

function takePassFromAddress() {
  const found = location.hash.match(/^#(?:pass|token)=(.*)/);
  if (found) history.replaceState(null, "", "/");
  return found?.[1];
}

function resume(problem) {
  const pass = localStorage.getItem(PASS_KEY);
  if (pass) connect(pass, "browser");
  else link.value = { phase: "signed-out", problem };
}

/** `origin` says where the secret came from: "link", "form" or "browser". */
async function connect(secret, origin, failures = 0) {
  disconnect();
  const own = new Socket((name, detail) => events.dispatchEvent(new CustomEvent(name, { detail })));
  socket = own;
  try {
    const hello = await own.handshake(secret);
    // A connection made with the token would outlast a sign-out, so it only fetches a pass.
    if (!hello.auth.pass) return connect((await own.call("page.pass", {})).pass, "browser");
    link.value = { phase: "online", version: hello.server.version };
    storePass(hello.auth.pass);
  } catch (error) {
    own.close();
    if (socket !== own) return;
    const isFinal = origin === "form" || (error instanceof Refusal && !error.retryable);
    if (isFinal) onRefused(error, secret, origin);
    else retryLater(() => connect(secret, origin, failures + 1), failures + 1);
    return;
  }
  // A renewal that fails is made up for by the next one, or by the next connection.
  const renew = () => own.call("page.pass", {}).catch(() => {});
  const renewing = setInterval(renew, RENEW_MS);
  if (origin === "browser") renew();
  own.closed.then(() => {
    clearInterval(renewing);
    if (socket === own) retryLater(resume, 0);
  });
}

/** A browser has one pass, so that signing out leaves no earlier one alive. */
function storePass(pass) {
  const earlier = localStorage.getItem(PASS_KEY);
  localStorage.setItem(PASS_KEY, pass);
  if (earlier && earlier !== pass) endPass(earlier);
}

function disconnect() {
  clearTimeout(timer);
  retry = null;
  socket?.close();
  socket = null;
}

function retryLater(attempt, failures) {
  link.value = { phase: "reconnecting" };
  retry = attempt;
  timer = setTimeout(reconnectNow, Math.min(250 * 2 ** failures, LONGEST_PAUSE_MS));
}

function onRefused(error, secret, origin) {
  if (localStorage.getItem(PASS_KEY) === secret) localStorage.removeItem(PASS_KEY);
  const expired = {
    link: "That link has expired, was used already, or is for another gateway.",
    browser: "Your sign-in has expired, or was ended.",
  };
  const problem = (error.reason === "AUTH_TOKEN_MISMATCH" && expired[origin]) || error.message;
  // Another tab may have stored a newer pass meanwhile.
  if (origin === "form") link.value = { phase: "signed-out", problem };
  else resume(problem);
}
