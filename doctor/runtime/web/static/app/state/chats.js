// The list of chats, and what they are waiting for the operator to decide.

import { computed, signal } from "../../vendor/ui.js";
import { call, on } from "../gateway/link.js";
import { refreshSoon } from "./refresh.js";
import { Remote } from "./remote.js";

const MOST_CHATS = 1000;

export const chats = new Remote(async () => {
  return (await call("sessions.list", { limit: MOST_CHATS })).sessions;
}).follow("sessions.changed");

const approvals = new Remote(async () => (await call("plugin.approval.list")).approvals).follow(
  "plugin.approval.requested",
  "plugin.approval.resolved",
);
const questions = new Remote(async () => (await call("question.list")).questions).follow(
  "question.requested",
  "question.resolved",
);

/** Oldest first. Each has the `sessionKey` of its chat, and a `request` or `questions`. */
export const waiting = computed(() =>
  [
    ...(approvals.data.value ?? []).map((each) => ({ ...each, sessionKey: each.request.sessionKey })),
    ...(questions.data.value ?? []),
  ].sort((one, other) => one.createdAtMs - other.createdAtMs),
);

export function decide(id, decision) {
  return call("plugin.approval.resolve", { id, decision });
}

/** `answers` has a list of texts for each question's id. Without it, the question is dismissed. */
export function answer(id, answers) {
  return call("question.resolve", answers ? { id, answers: { answers } } : { id, cancel: true });
}

const drafts = new Map();

/** What has been typed in a chat and not sent. It waits there while the operator looks elsewhere. */
export function draftOf(sessionKey) {
  if (!drafts.has(sessionKey)) drafts.set(sessionKey, signal(""));
  return drafts.get(sessionKey);
}

// A first turn frees its source for archiving.
on("chat", ({ state }) => state === "final" && refreshSoon());
