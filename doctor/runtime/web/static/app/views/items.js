// Renders the items of a stored session, a watched session or a chat.

import { html, useSignal } from "../../vendor/ui.js";
import { escapeInvisible } from "../state/format.js";
import { Changes, Code } from "./code.js";
import { Markdown } from "./markdown.js";
import { Icon, Problem, Time } from "./common.js";

const LONGEST_SUMMARY = 300;
const LONGEST_UNFOLDED = 4000;
// Colours, cursor movements, window titles and links.
const TERMINAL_CODE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-B])/g;
const PHASES = { preparing_context: "Preparing", starting_model: "Waiting for the model" };
const DECISIONS = { allowed: "ok", answered: "ok", denied: "skipped", skipped: "skipped" };

/** What a user wrote is shown as it was typed. */
export function Message({ speaker, text, at, children }) {
  const isOwn = speaker === "You";
  return html`<article class="message ${isOwn ? "own" : ""}">
    <header><b>${speaker}</b><${Time} at=${at} /></header>
    ${isOwn ? html`<div class="prose verbatim" dir="auto">${text}</div>` : html`<${Markdown} text=${text} />`}
    ${children}
  </article>`;
}

/** With `isLive`, a tool call starts unfolded unless it is long. */
export function Item({ item, isLive }) {
  const { type, text = "", timestamp, raw = {} } = item;
  const cut = item.truncated && html`<p class="quiet">The rest is too long to show.</p>`;
  const said = (speaker) => html`<${Message} speaker=${speaker} text=${text} at=${timestamp}>${cut}<//>`;
  const folded = (verb, body) => html`<${Fold} verb=${verb}>${body}${cut}<//>`;
  switch (type === "other" ? raw.type : type) {
    case "userMessage":
      return said("You");
    case "agentMessage":
      return text && said("Codex");
    case "plan":
    case "steps":
      return said("Plan");
    case "reasoning":
      return text && folded("Reasoning", html`<${Markdown} text=${text} />`);
    case "toolCall":
    case "toolResult":
      return html`<${Tool} raw=${raw} output=${type === "toolResult" ? text : ""} isLive=${isLive}>${cut}<//>`;
    case "notice":
      return html`<${Note} text=${text} level=${raw.level === "info" ? "info" : "warning"} />`;
    case "decision":
      return html`<${Decided} text=${text} ...${raw} />`;
    case "turn":
      return html`<${TurnState} item=${item} />`;
    default:
      return folded(inWords(raw.type), text ? html`<${Markdown} text=${text} />` : html`<${Record} raw=${raw} />`);
  }
}

/** `level` names its icon. */
export function Note({ text, level, children }) {
  return html`<div class="note ${level}">
    <${Icon} name=${level} /><p>${escapeInvisible(text)}</p>${children}
  </div>`;
}

function Decided({ text, outcome, command, detail, changes }) {
  const asked = [command, detail].filter(isText).map(escapeInvisible);
  return html`<${Note} text=${text} level=${Object.hasOwn(DECISIONS, outcome) ? DECISIONS[outcome] : "warning"} />
    ${(asked.length > 0 || changes) && html`<${Fold} verb="What was asked">
      ${asked.map((each) => html`<${Code} text=${each} />`)}
      ${Array.isArray(changes) && html`<${Changes} changes=${changes} />`}
    <//>`}`;
}

/** How far a turn is, or why it did not finish. The children are what can be done about that. */
export function TurnState({ item: { text, raw }, isWaiting, children }) {
  if (raw.status === "ok") return null;
  if (raw.status === "error") return html`<${Problem} error=${{ message: text }}>${children}<//>`;
  if (raw.status !== "running") {
    return html`<p class="activity"><span class="status idle">${text}</span>${children}</p>`;
  }
  const [tone, doing] = isWaiting ? ["warning", "Waiting for you"] : ["ok busy", PHASES[raw.phase] ?? text];
  return html`<p class="activity" role="status"><span class="status ${tone}">${doing}</span></p>`;
}

/** A tool call, from Codex's own record of it. */
function Tool({ raw, output, isLive, children }) {
  const changes = Array.isArray(raw.changes) ? raw.changes : null;
  const asked = [raw.command, raw.query, raw.tool, raw.name, raw.path].find(isText) ?? "";
  const paths = changes?.map((change) => change?.path).join(", ");
  const verbs = { commandExecution: "Command", fileChange: "Edit", webSearch: "Search" };
  const verb = Object.hasOwn(verbs, raw.type) ? verbs[raw.type] : "Tool";
  const silence = { declined: "It did not run.", inProgress: "No output yet." }[raw.status] ?? "No output.";
  const body = changes
    ? html`<${Changes} changes=${changes} />`
    : html`
      ${asked && html`<${Code} text=${escapeInvisible(asked)} />`}
      ${raw.arguments && html`<${Record} raw=${raw.arguments} />`}
      ${output ? html`<${Output} text=${output} />` : html`<p class="quiet">${silence}</p>`}`;
  return html`<${Fold} verb=${verb} subject=${paths ?? asked} outcome=${outcomeOf(raw)}
    startsOpen=${isLive && asked.length + output.length <= LONGEST_UNFOLDED}>
    ${body}${children}
  <//>`;
}

function Output({ text }) {
  return html`<${Code} text=${text.replace(TERMINAL_CODE, "")} />`;
}

function outcomeOf({ status, exitCode }) {
  if (Number.isInteger(exitCode) && status !== "declined") return `exit ${exitCode}`;
  return isText(status) && status !== "completed" ? inWords(status).toLowerCase() : "";
}

/** Its contents are made only once it is opened. */
function Fold({ verb, subject = "", outcome, startsOpen, children }) {
  const isOpen = useSignal(Boolean(startsOpen));
  return html`<details class="fold" open=${isOpen.value} onToggle=${(event) => (isOpen.value = event.target.open)}>
    <summary>
      <${Icon} name="chevron" />
      <span>${verb}</span>
      <code>${escapeInvisible(subject.slice(0, LONGEST_SUMMARY))}</code>
      ${outcome && html`<span class="tag">${outcome}</span>`}
    </summary>
    ${isOpen.value && html`<div>${children}</div>`}
  </details>`;
}

function Record({ raw }) {
  return html`<${Code} text=${JSON.stringify(raw, null, 2)} />`;
}

function isText(value) {
  return typeof value === "string" && value;
}

/** "contextCompaction" as "Context compaction". */
function inWords(name = "event") {
  const words = String(name).replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return words.charAt(0).toUpperCase() + words.slice(1);
}
