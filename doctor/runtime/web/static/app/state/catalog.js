// The catalog as the operator has it: everything, the current search, and the row last chosen.

import { computed, signal } from "../../vendor/ui.js";
import { call } from "../gateway/link.js";
import { Listing } from "./listing.js";
import { keepFresh, refreshSoon } from "./refresh.js";

const TYPING_MS = 80;

export const everything = new Listing();
export const query = signal("");
export const hostFilter = signal("");
/** The address of the row that was last focused or opened. */
export const selected = signal(null);

const asked = signal(everything);
const previous = signal(everything);
let typing;

/** The last results stay until the next have something to show, so that typing never flickers. */
export const shown = computed(() => {
  const { settled, hosts } = asked.value;
  return settled.value || hosts.value.length ? asked.value : previous.value;
});

export function search(text) {
  query.value = text;
  clearTimeout(typing);
  typing = setTimeout(() => ask(text.trim()), text ? TYPING_MS : 0);
}

function ask(text) {
  if (text === asked.value.search) return;
  if (asked.value !== everything) asked.value.close();
  previous.value = shown.value;
  asked.value = text ? new Listing(text) : everything;
  if (text) asked.value.refresh();
}

/** `{host, row}`, if a listing has the session. */
export function loadedSession(hostId, threadId) {
  for (const listing of [everything, shown.value]) {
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
  for (const listing of [everything, shown.value]) listing.drop(hostId, threadId);
  refreshSoon();
}

/** Returns the key of the session's chat. */
export async function branch(hostId, threadId) {
  const { sessionKey } = await call("sessions.catalog.continue", locator(hostId, threadId));
  refreshSoon();
  return sessionKey;
}

keepFresh(() => new Set([everything, asked.value]).forEach((listing) => listing.refresh()));
