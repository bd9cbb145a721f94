// The page's standing connection: signing in, staying signed in, and coming back after a loss.

import { computed, signal } from "../../vendor/ui.js";
import { Disconnected, Refusal, Socket } from "./socket.js";

const PASS_KEY = "codex-doctor.pass";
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
    if (pass && !online.peek()) connect(pass, "link");
  });
  addEventListener("storage", ({ key, newValue }) => {
    if (key === PASS_KEY && !newValue) signOut();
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

/** Loading the page anew leaves nothing of the sessions in it. */
export function signOut() {
  localStorage.removeItem(PASS_KEY);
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
  clearTimeout(timer);
  retry = null;
  socket?.close();
  const own = new Socket((name, detail) => events.dispatchEvent(new CustomEvent(name, { detail })));
  socket = own;
  try {
    const hello = await own.handshake(secret);
    await renewPass();
    link.value = { phase: "online", version: hello.server.version };
  } catch (error) {
    own.close();
    if (socket !== own) return;
    const isFinal = origin === "form" || (error instanceof Refusal && !error.retryable);
    if (isFinal) turnedAway(error, secret, origin);
    else retryLater(() => connect(secret, origin, failures + 1), failures + 1);
    return;
  }
  // A renewal that fails has lost its connection, and the next connection renews.
  const renewing = setInterval(() => renewPass().catch(() => own.close()), RENEW_MS);
  own.closed.then(() => {
    clearInterval(renewing);
    if (socket === own) retryLater(resume, 0);
  });
}

async function renewPass() {
  localStorage.setItem(PASS_KEY, (await socket.call("page.pass", {})).pass);
}

function retryLater(attempt, failures) {
  link.value = { phase: "reconnecting" };
  retry = attempt;
  timer = setTimeout(reconnectNow, Math.min(250 * 2 ** failures, LONGEST_PAUSE_MS));
}

function turnedAway(error, secret, origin) {
  if (localStorage.getItem(PASS_KEY) === secret) localStorage.removeItem(PASS_KEY);
  const expired = {
    link: "That link has expired, or is for another gateway.",
    browser: "Your sign-in has expired.",
  };
  const problem = (error.reason === "AUTH_TOKEN_MISMATCH" && expired[origin]) || error.message;
  if (origin === "link") resume(problem);
  else link.value = { phase: "signed-out", problem };
}
