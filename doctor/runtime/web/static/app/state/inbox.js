// The inbox: every approval and question that waits, from sessions and from our own chats.

import { computed, signal } from "../../vendor/ui.js";
import { call, on } from "../gateway/link.js";
import { fenceOf } from "./leases.js";
import { Remote } from "./remote.js";

/** Oldest first. Null until the gateway has answered. */
export const requests = signal(null);
// The changes that came since the list was asked for. It may or may not include them.
let recent = [];

export const inbox = new Remote(async () => {
  recent = [];
  const reply = await call("sessions.inbox");
  requests.value = recent.reduce((list, change) => change(list), reply.requests);
  return reply.hosts;
}).follow("sessions.daemon", "node.changed");

/** What an empty inbox means. It is no all-clear for what could not be seen. */
export const whenEmpty = computed(() => {
  const hosts = (state) => inbox.data.value?.filter((host) => host.daemon?.state === state) ?? [];
  const away = hosts("unreachable").map((host) => host.label);
  if (away.length) return `Not known for ${away.join(", ")}`;
  if (!hosts("attached").length) return "No chat waits. Terminals are not followed.";
  const isPartial = hosts("unattached").length || hosts("unusable").length;
  return isPartial ? "Not known for every terminal" : "Nothing waits";
});

export function keyOf({ hostId, requestId }) {
  return `${hostId} ${requestId}`;
}

/** `reply` is null to refuse, true to allow, or the answers to questions. */
export function answer({ hostId, requestId, sessionKey }, reply) {
  const said = reply === true ? { decision: "allow" } : reply ? { answers: reply } : { decision: "decline" };
  return call("sessions.answer", { hostId, requestId, ...said, fence: fenceOf(sessionKey) });
}

function apply(change) {
  if (inbox.loading.peek()) recent.push(change);
  if (requests.peek()) requests.value = change(requests.peek());
}

const without = (list, request) => list.filter((each) => keyOf(each) !== keyOf(request));
const byAge = (one, other) => one.createdAtMs - other.createdAtMs;

on("sessions.inbox.added", ({ request }) => apply((list) => [...without(list, request), request].sort(byAge)));
on("sessions.inbox.removed", (request) => apply((list) => without(list, request)));
