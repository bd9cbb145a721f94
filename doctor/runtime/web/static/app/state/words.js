// How sessions, times and refusals are put into words.

const UNITS = [["y", 365 * 86400], ["mo", 30 * 86400], ["d", 86400], ["h", 3600], ["min", 60]];
const SOURCES = { cli: "CLI", vscode: "VS Code", atlas: "Atlas", chatgpt: "ChatGPT" };

// Made on first use: loading a locale's data would delay the first rows, which need none.
let dateFormat;

export const UNKNOWN_ACTIVITY =
  "Codex reports only on the sessions that our connection has loaded, " +
  "so another program may be running this one.";
const STATUSES = {
  notLoaded: { label: "Activity unknown", tone: "unknown", meaning: UNKNOWN_ACTIVITY },
  idle: { label: "Idle", tone: "idle", meaning: "Loaded, and running no turn." },
  active: { label: "Active", tone: "ok", meaning: "Running a turn." },
  error: { label: "Error", tone: "error", meaning: "Its last turn failed." },
};
const WAITS = {
  waitingOnApproval: { label: "Needs approval", tone: "warning", meaning: "Waiting for a person." },
  waitingOnUserInput: { label: "Needs input", tone: "warning", meaning: "Waiting for a person." },
};

export function statusOf({ status, activeFlags = [] }) {
  const wait = activeFlags.find((flag) => Object.hasOwn(WAITS, flag));
  return WAITS[wait] ?? (Object.hasOwn(STATUSES, status) ? STATUSES[status] : STATUSES.error);
}

export function projectOf({ cwd = "" }) {
  return cwd.split(/[/\\]/).findLast(Boolean) ?? cwd;
}

export function sourceOf({ source = "" }) {
  return Object.hasOwn(SOURCES, source) ? SOURCES[source] : source;
}

/** In milliseconds, or null. */
export function lastUsed({ recencyAt = 0, updatedAt = 0 }) {
  return (recencyAt || updatedAt) * 1000 || null;
}

export function age(then, now) {
  const seconds = (now - then) / 1000;
  const [unit, size] = UNITS.find(([, each]) => seconds >= each) ?? [];
  return unit ? `${Math.floor(seconds / size)} ${unit}` : "now";
}

export function dateAndTime(moment) {
  dateFormat ??= new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  return dateFormat.format(moment);
}

export function counted(count, noun) {
  // A small count has no separator, so the first rows need not wait for the locale's data.
  return `${count < 1000 ? count : count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

/** Characters that hide or reorder text become escapes, so that what is read is what would run. */
export function spelledOut(text) {
  const escape = (character) => `\\u{${character.codePointAt(0).toString(16)}}`;
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\u2028\u2029]/gu, escape);
}

/** Why a session cannot be continued, or null if it can. */
export function whyNotContinue(host, row) {
  if (row.canContinue || row.sessionKey) return null;
  if (host.kind === "node") return "A node is read-only. Continue this session on its own machine.";
  if (row.status === "active") return "It is running a turn. Continue it once that has finished.";
  if (row.status === "error") return "Its last turn failed. Look at it in Codex first.";
  return "Only sessions in the supervised Codex home can be continued.";
}

/** Why a session cannot be archived, or null if it can. */
export function whyNotArchive(host, row) {
  if (row.canArchive) return null;
  if (host.kind === "node") return "A node is read-only. Archive this session on its own machine.";
  if (row.status === "active") return "It is running a turn. Archiving is no way to interrupt.";
  if (row.status === "error") return "It is in an error state. Look at it in Codex first.";
  if (row.sessionKey) return "Its chat has not run a turn yet, and still needs this session.";
  return "Only sessions in the supervised Codex home can be archived from here.";
}
