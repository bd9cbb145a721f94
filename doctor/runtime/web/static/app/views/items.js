// What a conversation is made of: messages, and the work between them, folded.

import { html, useSignal } from "../../vendor/ui.js";
import { counted, spelledOut } from "../state/words.js";
import { Markdown } from "./markdown.js";
import { Icon, Time } from "./parts.js";

const LONGEST_SUMMARY = 300;
const MOST_COLOURED_LINES = 5000;

export function Message({ speaker, text, at, children }) {
  return html`<article class="message ${speaker === "You" ? "own" : ""}">
    <header><b>${speaker}</b><${Time} at=${at} /></header>
    <${Markdown} text=${text} />
    ${children}
  </article>`;
}

/** One item of a transcript. */
export function Item({ item }) {
  const { type, text = "", timestamp, raw = {} } = item;
  const cut = item.truncated && html`<p class="quiet">The rest is too long to show.</p>`;
  if (type === "userMessage" || type === "agentMessage") {
    const speaker = type === "userMessage" ? "You" : "Codex";
    return html`<${Message} speaker=${speaker} text=${text} at=${timestamp}>${cut}<//>`;
  }
  if (type === "reasoning") {
    return text && html`<${Fold} verb="Reasoning"><${Markdown} text=${text} />${cut}<//>`;
  }
  if (type === "other") {
    const body = text && html`<${Markdown} text=${text} />`;
    return html`<${Fold} verb=${inWords(raw.type)}>${body || html`<${Record} raw=${raw} />`}<//>`;
  }
  return html`<${Tool} raw=${raw} output=${type === "toolResult" ? text : ""}>${cut}<//>`;
}

/** A tool call, from Codex's own record of it. */
export function Tool({ raw, output, children }) {
  const changes = Array.isArray(raw.changes) ? raw.changes : null;
  const asked = [raw.command, raw.query, raw.tool, raw.name, raw.path].find(isText) ?? "";
  const paths = changes?.map((change) => change?.path).join(", ");
  const verbs = { commandExecution: "Command", fileChange: "Edit", webSearch: "Search" };
  const verb = Object.hasOwn(verbs, raw.type) ? verbs[raw.type] : "Tool";
  const body = changes
    ? html`<${Changes} changes=${changes} />`
    : html`
      ${asked && html`<${Code} text=${spelledOut(asked)} />`}
      ${raw.arguments && html`<${Record} raw=${raw.arguments} />`}
      ${output ? html`<${Code} text=${output} />` : html`<p class="quiet">No output.</p>`}`;
  return html`<${Fold} verb=${verb} subject=${paths ?? asked} outcome=${outcomeOf(raw)}>
    ${body}${children}
  <//>`;
}

function outcomeOf({ status, exitCode }) {
  if (Number.isInteger(exitCode) && exitCode) return `exit ${exitCode}`;
  return isText(status) && status !== "completed" ? inWords(status).toLowerCase() : "";
}

/** Its contents are made only once it is opened. */
function Fold({ verb, subject = "", outcome, children }) {
  const isOpen = useSignal(false);
  return html`<details class="fold" onToggle=${(event) => (isOpen.value = event.target.open)}>
    <summary>
      <${Icon} name="chevron" />
      <span>${verb}</span>
      <code>${spelledOut(subject.slice(0, LONGEST_SUMMARY))}</code>
      ${outcome && html`<span class="tag">${outcome}</span>`}
    </summary>
    ${isOpen.value && html`<div>${children}</div>`}
  </details>`;
}

export function Code({ text }) {
  return html`<pre tabindex="0">${text}</pre>`;
}

export function Record({ raw }) {
  return html`<${Code} text=${JSON.stringify(raw, null, 2)} />`;
}

export function Changes({ changes }) {
  return changes.map((change) => html`<${Change} ...${change} />`);
}

function Change({ path, kind, movePath, diff }) {
  const lines = String(diff ?? "").replace(/\r?\n$/, "").split(/\r?\n/).map(spelledOut);
  // For a new or deleted file, Codex's own record has the contents in place of a diff.
  const sign = { add: "+", delete: "-" }[kind?.type] ?? "";
  const fate = { add: "New", delete: "Deleted" }[kind?.type ?? kind];
  const tones = { "+": "added", "-": "removed", "@": "quiet" };
  const line = (text) => html`<span class=${tones[(sign + text)[0]]}>${sign}${text}${"\n"}</span>`;
  const destination = movePath ?? kind?.move_path;
  const moved = destination ? ` → ${destination}` : "";
  return html`<figure class="change">
    <figcaption>
      <code>${spelledOut(`${path}${moved}`)}</code>
      ${fate && html`<span class="quiet">${fate}, ${counted(lines.length, "line")}</span>`}
    </figcaption>
    <pre tabindex="0">${lines.length > MOST_COLOURED_LINES ? lines.join("\n") : lines.map(line)}</pre>
  </figure>`;
}

function isText(value) {
  return typeof value === "string" && value;
}

/** "contextCompaction" as "Context compaction". */
function inWords(name = "event") {
  const words = String(name).replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return words.charAt(0).toUpperCase() + words.slice(1);
}
