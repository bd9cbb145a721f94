// Renders commands, output and diffs. The inbox uses it, so it must not import Markdown.

import { html } from "../../vendor/ui.js";
import { counted, escapeInvisible } from "../state/format.js";

const MOST_COLOURED_LINES = 5000;

export function Code({ text }) {
  return html`<pre tabindex="0">${text}</pre>`;
}

export function Changes({ changes }) {
  return changes.map((change) => html`<${Change} ...${change} />`);
}

function Change({ path, kind, movePath, diff }) {
  const lines = String(diff ?? "").replace(/\r?\n$/, "").split(/\r?\n/).map(escapeInvisible);
  // For a new or deleted file, Codex's own record has the contents in place of a diff.
  const sign = { add: "+", delete: "-" }[kind?.type] ?? "";
  const fate = { add: "New", delete: "Deleted" }[kind?.type ?? kind];
  const tones = { "+": "added", "-": "removed", "@": "quiet" };
  const line = (text) => html`<span class=${tones[(sign + text)[0]]}>${sign}${text}${"\n"}</span>`;
  const destination = movePath ?? kind?.move_path;
  const moved = destination ? ` → ${destination}` : "";
  return html`<figure class="change">
    <figcaption>
      <code>${escapeInvisible(`${path}${moved}`)}</code>
      ${fate && html`<span class="quiet">${fate}, ${counted(lines.length, "line")}</span>`}
    </figcaption>
    <pre tabindex="0">${lines.length > MOST_COLOURED_LINES ? lines.join("\n") : lines.map(line)}</pre>
  </figure>`;
}
