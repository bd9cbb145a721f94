// The session catalog: all sessions, the current search, and the selected row.

import { computed, effect, signal, untracked } from "../../vendor/ui.js";
import { call, on, online } from "../gateway/link.js";
import { filterOf } from "./filter.js";
import { Listing } from "./listing.js";
import { keepFresh, refreshSoon } from "./refresh.js";
import { listQuery } from "./route.js";
import { TextSearch } from "./text-search.js";

export const allSessions = new Listing();
export const isConfigInvalid = computed(() => allSessions.error.value?.reason === "SETTINGS_INVALID");
/** The address of the row that was last focused or opened. */
export const selected = signal(null);

const requested = signal(allSessions);
const previous = signal(allSessions);

/** The last results stay until the next have something to show, so that typing never flickers. */
export const shown = computed(() => {
  const { settled, hosts } = requested.value;
  return settled.value || hosts.value.length ? requested.value : previous.value;
});
/** Whether `shown` answers the address's query, and not an earlier one. */
export const isCurrent = computed(() => shown.value === requested.value);

// As text, so that an equal request is not made again.
const wanted = computed(() => {
  const filter = filterOf(listQuery.value);
  return JSON.stringify([filter, filter.isFullText && allSessions.hosts.value.map((host) => host.hostId)]);
});
effect(() => {
  const [filter] = JSON.parse(wanted.value);
  untracked(() => request(filter));
});

function request(filter) {
  if (requested.value !== allSessions) requested.value.close();
  previous.value = shown.value;
  const listing = filter.isFullText ? new TextSearch(filter, allSessions.hosts.value) : new Listing(filter);
  requested.value = listing.isFiltered ? listing : allSessions;
  if (listing.isFiltered && online.value) listing.refresh();
}

function push(hostId, threadId, row) {
  new Set([allSessions, requested.value]).forEach((listing) => listing.push(hostId, threadId, row));
}

on("sessions.status", ({ hostId, session }) => push(hostId, session.threadId, session));
on("sessions.removed", ({ hostId, threadId }) => push(hostId, threadId, null));
on("sessions.daemon", refreshSoon);

/** `{host, row}`, if a listing has the session. */
export function loadedSession(hostId, threadId) {
  for (const listing of [allSessions, shown.value]) {
    const host = listing.hosts.value.find((each) => each.hostId === hostId);
    const row = host?.sessions.find((each) => each.threadId === threadId);
    if (row) return { host, row };
  }
  return null;
}

export function locator(hostId, threadId) {
  return { catalogId: "codex", hostId, threadId };
}

export async function archive(hostId, threadId) {
  const confirmed = { ...locator(hostId, threadId), confirmNoOtherRunner: true };
  await call("sessions.catalog.archive", confirmed);
  push(hostId, threadId, null);
  refreshSoon();
}

export async function unarchive(hostId, row) {
  await call("sessions.catalog.unarchive", locator(hostId, row.threadId));
  push(hostId, row.threadId, row);
  refreshSoon();
}

/** Returns the key of the session's chat. */
export async function branch(hostId, threadId, options) {
  const { sessionKey } = await call("sessions.catalog.continue", { ...locator(hostId, threadId), ...options });
  refreshSoon();
  return sessionKey;
}

keepFresh(() => new Set([allSessions, requested.value]).forEach((listing) => listing.refresh()));
