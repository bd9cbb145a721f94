// The list's tables: the sessions that are running, then one table for each host.

import { html, useComputed, useLayoutEffect } from "../../vendor/ui.js";
import { selected } from "../state/catalog.js";
import { chats } from "../state/chats.js";
import { counted, isReadOnly, lastUsed, projectOf, sourceOf, splitAtMatches, statusOf } from "../state/format.js";
import { requests } from "../state/inbox.js";
import { changeQuery, listQuery } from "../state/route.js";
import { chatLine, keepPlaces, sectionsOf } from "../state/sections.js";
import { Empty, Icon, Loading, memo, Problem, Status, Time } from "./common.js";
import { useHeld, zone } from "./pointer.js";
import { chosenHost } from "./search.js";

export const NO_FILTER = { q: "", status: "", cwd: "", host: "" };

const COLUMNS = Object.entries({
  title: "Title", project: "Project", branch: "Branch", source: "Source", state: "Status", age: "Age",
});
const LEAD = 24;
const GONE = { label: "Not listed now", tone: "idle" };

export function Results({ listing }) {
  const chosen = chosenHost();
  const all = listing.hosts.value;
  const hosts = all.filter((host) => !chosen || host.hostId === chosen);
  const requestOf = (chat) => requests.value?.find((each) => each.sessionKey === chat.key);
  const chatLines = (chosen ? [] : (chats.data.value ?? [])).map((chat) => chatLine(chat, requestOf(chat)));
  const current = sectionsOf(hosts, chatLines, listing.isFiltered);
  const isHeld = useComputed(() => zone.value === "rows").value;
  const basis = [listing, chosen, listing.extensions.value, listing.error.value?.message];
  const sections = useHeld(current, isHeld, (before) => keepPlaces(before, current, chatLines), basis);
  const { running } = sections;
  // A row that changes tables is made anew.
  useLayoutEffect(() => {
    const isLost = document.activeElement === document.body;
    if (isLost) document.querySelector("tr.selected a")?.focus({ preventScroll: true });
  }, [running.length]);

  const filled = sections.hosts.filter(({ host, lines }) => {
    return lines.length || host.nextCursor || host.error || host.daemon?.notice;
  });
  const isSettled = listing.settled.value;
  const isBare = sections.hosts.every(({ host, lines }) => !lines.length && !host.nextCursor);
  const isEmpty = isSettled && isBare && !running.length && hosts.some((host) => !host.error);
  return html`<div class="results" data-zone=${running.length || !isBare ? "rows" : null}>
    <${Problem} error=${listing.error.value} />
    ${running.length > 0 && html`<section class="host" aria-label="Running">
      <h2>Running <span class="quiet">${counted(running.length, "session")}</span></h2>
      <${Table} lines=${running} namesHost=${all.length > 1} />
    </section>`}
    ${filled.map((each) => html`<${Host} key=${each.host.hostId} ...${each} listing=${listing} />`)}
    ${!isSettled && html`<${Loading} label="Waiting for hosts" lines=${filled.length ? 2 : 10} />`}
    ${isEmpty && html`<${Nothing} listing=${listing} />`}
  </div>`;
}

function Nothing({ listing: { isFiltered, isFullText, search } }) {
  const { status, cwd } = listQuery.value;
  if (!isFiltered) {
    return html`<${Empty} title="No sessions yet">
      <p>Sessions from Codex's CLI, VS Code, Atlas and ChatGPT appear here as you start them.</p>
    <//>`;
  }
  if (status || cwd) {
    return html`<${Empty} title="No session matches">
      ${status && html`<p>A session's status is known only while it is open in a daemon that the gateway is attached to.</p>`}
      ${cwd && html`<p>A folder is a whole path, and includes the folders below it.</p>`}
      <button onClick=${() => changeQuery(NO_FILTER)}>Clear filters</button>
    <//>`;
  }
  return html`<${Empty} title="No ${isFullText ? "message" : "title"} contains “${search}”">
    <p>Archived sessions are left out.</p>
    <div class="buttons">
      <button onClick=${() => changeQuery({ q: "" })}>Clear search</button>
      ${!isFullText && html`<button onClick=${() => changeQuery({ in: "messages" })}>Search messages</button>`}
    </div>
  <//>`;
}

function Host({ host, lines, listing }) {
  const { hostId, label, nextCursor, error, daemon } = host;
  const count = counted(lines.length, "session");
  const isLoadingMore = listing.loadingMore.value.includes(hostId);
  return html`<section class="host" aria-label=${label}>
    <h2>
      <bdi>${label}</bdi>
      ${isReadOnly(host) && html`<span class="tag">Read-only node</span>`}
      <span class="quiet">${error ? "Unavailable" : nextCursor ? `Newest ${count}` : count}</span>
    </h2>
    <${Problem} error=${error} />
    ${daemon?.notice && html`<p class="daemon quiet">
      <${Icon} name=${daemon.state === "absent" ? "info" : "warning"} />${daemon.notice}
    </p>`}
    ${lines.length > 0 && html`<${Table} lines=${lines} search=${listing.search} />`}
    ${nextCursor && html`<button class="more" aria-busy=${isLoadingMore} onClick=${() => listing.more(hostId)}>
      ${listing.isFiltered ? "Search further" : "Load more"}
    </button>`}
  </section>`;
}

function Table({ lines, search, namesHost }) {
  return html`<table>
    <thead>
      <tr>${COLUMNS.map(([key, name]) => html`<th scope="col" class=${key}>${name}</th>`)}</tr>
    </thead>
    <tbody>${lines.map(({ to, row, host, isGone = false }) => html`<${Row} key=${to} to=${to} row=${row}
      isGone=${isGone} search=${search} machine=${namesHost && host?.label} />`)}</tbody>
  </table>`;
}

const Row = memo(({ to, row, isGone, search, machine }) => {
  const isSelected = useComputed(() => selected.value === to).value;
  const select = () => (selected.value = to);
  const classes = [isSelected && "selected", isGone && "gone", row.snippet && "found"];
  return html`<tr class=${classes.filter(Boolean).join(" ")} onClick=${followRowLink}>
    <td class="title ${row.untitled ? "quiet" : ""}">
      <a href=${to} title=${row.name} onFocus=${select} onClick=${select}>
        <bdi>${row.snippet ? row.name : marked(row.name, search)}</bdi>
        ${row.sessionKey && html`<span class="tag">Chat</span>`}
        ${machine && html`<span class="tag">${machine}</span>`}
      </a>
    </td>
    <td class="project" title=${row.cwd}><bdi>${projectOf(row)}</bdi></td>
    <td class="branch" title=${row.gitBranch}><bdi>${row.gitBranch}</bdi></td>
    <td class="source"><bdi>${sourceOf(row)}</bdi></td>
    <td class="state"><${Status} ...${isGone ? GONE : statusOf(row)} /></td>
    <td class="age"><${Time} at=${lastUsed(row)} relative /></td>
    ${row.snippet && html`<td class="snippet"><bdi>${marked(fromMatch(row.snippet, search), search)}</bdi></td>`}
  </tr>`;
});

function followRowLink({ target, currentTarget }) {
  if (!target.closest("a") && getSelection().isCollapsed) currentTarget.querySelector("a").click();
}

/** A snippet has one line, so its match must come early enough for a phone. */
function fromMatch(snippet, search) {
  const [before, ...rest] = splitAtMatches(snippet, search);
  const lead = [...before];
  return rest.length && lead.length > LEAD ? `…${lead.slice(-LEAD).join("")}${rest.join("")}` : snippet;
}

function marked(text, search) {
  if (!search) return text;
  return splitAtMatches(text, search).map((part, n) => (n % 2 ? html`<mark>${part}</mark>` : part));
}
