// Formats statuses, times, counts and refusals as text.

import { fold } from "./filter.js";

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
  active: { label: "Active", tone: "ok busy", meaning: "Running a turn." },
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
export function escapeInvisible(text) {
  const escape = (character) => `\\u{${character.codePointAt(0).toString(16)}}`;
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\u2028\u2029]/gu, escape);
}

/** Why a session cannot be continued, or null if it can. */
export function whyNotContinue(host, row) {
  if (row.canContinue || row.sessionKey) return null;
  if (isReadOnly(host)) return READ_ONLY;
  if (row.status === "active") return "It is running a turn. Continue it once that has finished.";
  if (row.status === "error") return "Its last turn failed. Look at it in Codex first.";
  return "Only sessions in the supervised Codex home can be continued.";
}

const READ_ONLY = "This node is read-only. Start it with --allow-control, and approve that under Health.";
export const isReadOnly = (host) => host.kind === "node" && !host.control;

/** Why a session cannot be archived, or null if it can. */
export function whyNotArchive(host, row) {
  if (row.canArchive) return null;
  if (isReadOnly(host)) return READ_ONLY;
  if (row.status === "active") return "It is running a turn. Archiving is no way to interrupt.";
  if (row.status === "error") return "It is in an error state. Look at it in Codex first.";
  if (row.sessionKey) return "Its chat has not run a turn yet, and still needs this session.";
  return "Only sessions in the supervised Codex home can be archived from here.";
}

export function messageOf({ reason, message }) {
  return reason === "SETTINGS_INVALID" ? "The gateway's config is invalid." : message;
}

/** `text` in pieces. Those at odd places match a word of `search`, as the gateway matches titles. */
export function splitAtMatches(text, search) {
  const letters = text.match(/\P{M}\p{M}*|\p{M}+/gu) ?? [];
  const folded = letters.map(fold);
  // For each unit of the folded text, the letter that it came from.
  const origins = folded.flatMap((each, n) => Array(each.length).fill(n));
  const whole = folded.join("");
  const matched = new Set();
  for (const word of fold(search).split(/\s+/).filter(Boolean)) {
    for (let at = whole.indexOf(word); at >= 0; at = whole.indexOf(word, at + word.length)) {
      origins.slice(at, at + word.length).forEach((n) => matched.add(n));
    }
  }
  const pieces = [""];
  letters.forEach((letter, n) => {
    const continuesMatch = matched.has(n) || (letter === " " && matched.has(n - 1) && matched.has(n + 1));
    if (continuesMatch === (pieces.length % 2 === 1)) pieces.push("");
    pieces[pieces.length - 1] += letter;
  });
  return pieces;
}

const TAKES_PATH = "validate|migrate|explain|undo";
const TAKES_OPTION = "--fix|onboard|serve|sessions|chats|nodes(?: pending| token)?|page";
const COMMAND = new RegExp(
  `(?:'|^|(?<=[Rr]un ))codex-doctor(?: (${TAKES_PATH})| (${TAKES_OPTION}))?` +
    "(?:'|(?=[.,]| (?:to|on|again|settles|there)\\b))",
  "g",
);

/** `hint` in pieces. Those at odd places are commands, with the `path` and `profile` added. */
export function splitAtCommands(hint, { path, profile }) {
  const complete = (_whole, withPath, withOption) => {
    const config = path && (withPath ? path : `--config ${path}`);
    const words = ["codex-doctor", withPath ?? withOption, profile && `--profile ${profile}`, config];
    return `\0${words.filter(Boolean).join(" ")}\0`;
  };
  return hint.replace(COMMAND, complete).split("\0");
}
