// Sorts the list's rows into those that are running and each host's rest. No I/O.

import { activityOf } from "./filter.js";
import { paths } from "./route.js";

/** A line is `{to, row, host?}`. Returns `{running: lines, hosts: [{host, lines}]}`. */
export function sectionsOf(hosts, chatLines, isFiltered) {
  const isRunning = ({ row }) => !isFiltered && row.status === "active";
  const all = hosts.map((host) => ({ host, lines: linesOf(host) }));
  const running = [...all.flatMap(({ lines }) => lines), ...chatLines].filter(isRunning);
  const rank = ({ row }) => (activityOf(row) === "waiting" ? 0 : 1);
  return {
    running: running.sort((one, other) => rank(one) - rank(other) || other.row.recencyAt - one.row.recencyAt),
    hosts: all.map(({ host, lines }) => ({ host, lines: lines.filter((line) => !isRunning(line)) })),
  };
}

/** `before`'s lines in their places, each as it is now. Only a new host is added, at the end. */
export function keepPlaces(before, now, chatLines) {
  const current = [...chatLines, ...now.running, ...now.hosts.flatMap(({ lines }) => lines)];
  const byAddress = new Map(current.map((line) => [line.to, line]));
  const update = (line) => byAddress.get(line.to) ?? { ...line, isGone: true };
  const isNew = ({ host }) => !before.hosts.some((each) => each.host.hostId === host.hostId);
  return {
    running: before.running.map(update),
    hosts: [
      ...before.hosts.map(({ host, lines }) => ({ host, lines: lines.map(update) })),
      ...now.hosts.filter(isNew),
    ],
  };
}

function linesOf(host) {
  return host.sessions.map((row) => ({ to: paths.session(host.hostId, row.threadId), row, host }));
}

/** One of our chats, as a line beside the sessions. `request` is what it waits for, if anything. */
export function chatLine({ key, label, cwd, hasActiveRun, updatedAt, host }, request) {
  const activeFlags = request ? [request.questions ? "waitingOnUserInput" : "waitingOnApproval"] : [];
  const status = hasActiveRun ? "active" : "idle";
  const row = { name: label, cwd, source: "Chat", status, activeFlags, recencyAt: updatedAt / 1000 };
  return { to: paths.chat(key), row, host };
}
