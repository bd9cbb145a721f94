// Schedules refreshes: on connecting, on focus, after a change, and on a timer.

import { effect, signal, untracked } from "../../vendor/ui.js";
import { online } from "../gateway/link.js";

const SLOW_MS = 20_000;
const FAST_MS = 5_000;
const FAST_FOR_MS = 30_000;
// Long enough to make one refresh of a burst of events.
const BURST_MS = 100;

/** The time of the latest refresh, from which ages are counted. */
export const now = signal(Date.now());

const jobs = new Set();
let changedAt = -Infinity;
let timer;
let dueAt = Infinity;

/** Run `job` at every refresh, and now if there is a connection. Returns the function to stop. */
export function keepFresh(job) {
  jobs.add(job);
  if (online.peek()) job();
  return () => jobs.delete(job);
}

/** One change is often followed by another, so look sooner for a while. */
export function expectChanges() {
  changedAt = Date.now();
  schedule(FAST_MS);
}

export function refreshSoon() {
  expectChanges();
  schedule(BURST_MS);
}

function schedule(delay) {
  if (Date.now() + delay >= dueAt) return;
  clearTimeout(timer);
  dueAt = Date.now() + delay;
  timer = setTimeout(refresh, delay);
}

function refresh() {
  now.value = Date.now();
  dueAt = Infinity;
  schedule(Date.now() - changedAt < FAST_FOR_MS ? FAST_MS : SLOW_MS);
  if (online.peek()) jobs.forEach((job) => job());
}

effect(() => {
  if (online.value) untracked(refresh);
});
addEventListener("focus", () => schedule(BURST_MS));
document.addEventListener("visibilitychange", () => document.hidden || schedule(BURST_MS));
