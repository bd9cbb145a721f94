// The list of chats, and their pending approvals and questions.

import { computed } from "../../vendor/ui.js";
import { call, on } from "../gateway/link.js";
import { fenceOf } from "./leases.js";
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

export function decide({ id, sessionKey }, decision) {
  return call("plugin.approval.resolve", { id, decision, fence: fenceOf(sessionKey) });
}

/** `answers` has a list of texts for each question's id. Without it, the question is dismissed. */
export function answer({ id, sessionKey }, answers) {
  const said = answers ? { answers: { answers } } : { cancel: true };
  return call("question.resolve", { id, ...said, fence: fenceOf(sessionKey) });
}

// A first turn frees its source for archiving.
on("chat", ({ state }) => state === "final" && refreshSoon());
