// The whole catalog: one table for each host.

import { html, useComputed, useEffect, useLayoutEffect, useRef } from "../../vendor/ui.js";
import { everything, hostFilter, query, search, selected, shown } from "../state/catalog.js";
import { paths } from "../state/route.js";
import { counted, lastUsed, projectOf, sourceOf, statusOf } from "../state/words.js";
import { Empty, Icon, Loading, memo, Problem, Status, Time, useTitle } from "./parts.js";

const COLUMNS = Object.entries({
  title: "Title", project: "Project", branch: "Branch", source: "Source", state: "Status", age: "Age",
});
const STEPS = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 };

// Kept while a transcript is open, so that coming back finds the list as it was left.
let scrollTop = 0;

export function Sessions() {
  useTitle("Sessions");
  const list = useRef();
  const listing = shown.value;
  const drawn = useRef(listing);
  useLayoutEffect(() => {
    list.current.scrollTop = scrollTop;
    list.current.querySelector("tr.selected a")?.focus({ preventScroll: true });
  }, []);
  useLayoutEffect(() => {
    if (drawn.current !== listing) list.current.scrollTop = 0;
    drawn.current = listing;
  }, [listing]);
  useEffect(() => {
    const move = (event) => step(event, list.current);
    document.addEventListener("keydown", move);
    return () => document.removeEventListener("keydown", move);
  }, []);
  // The event comes a frame late, and a list that has gone by then reports its top.
  const remember = () => list.current && (scrollTop = list.current.scrollTop);

  return html`
    <header class="bar">
      <h1>Sessions</h1>
      <${Search} onEnter=${() => list.current.querySelector("tbody a")?.click()} />
      <${HostFilter} />
    </header>
    <div class="scroll catalog" ref=${list} onScroll=${remember}>
      <${Results} listing=${listing} />
    </div>
    <footer class="legend">
      <p>
        <span class="status unknown">Activity unknown</span> is not idle: another program may be
        running the session.
      </p>
      <p class="keys"><kbd>↑</kbd><kbd>↓</kbd> move <kbd>Enter</kbd> open</p>
    </footer>`;
}

function step(event, list) {
  const { key, target } = event;
  if (!STEPS[key] || event.ctrlKey || event.metaKey || event.altKey) return;
  const fromSearch = target.id === "search" && key === "ArrowDown";
  if (target.closest("input, select, nav") && !fromSearch) return;
  const links = [...list.querySelectorAll("tbody a")];
  const at = links.indexOf(target);
  const resumed = (!fromSearch && list.querySelector("tr.selected a")) || links[0];
  const next = at < 0 ? resumed : links[at + STEPS[key]];
  (at === 0 && !next && STEPS[key] < 0 ? document.getElementById("search") : next)?.focus();
  event.preventDefault();
}

function Search({ onEnter }) {
  const isCurrent = () => shown.value.search === query.value.trim();
  return html`<div class="search" role="search">
    <${Icon} name="search" />
    <input id="search" type="search" aria-label="Search titles" placeholder="Search titles"
      maxlength="500" autocomplete="off" spellcheck=${false} value=${query.value}
      onInput=${(event) => search(event.target.value)}
      onKeyDown=${(event) => event.key === "Enter" && !event.isComposing && isCurrent() && onEnter()} />
    ${!query.value && html`<kbd aria-hidden="true">/</kbd>`}
  </div>`;
}

function chosenHost() {
  return everything.hosts.value.find((host) => host.hostId === hostFilter.value)?.hostId ?? "";
}

function HostFilter() {
  const hosts = everything.hosts.value;
  if (hosts.length < 2) return null;
  const choose = (event) => (hostFilter.value = event.target.value);
  return html`<select aria-label="Host" value=${chosenHost()} onChange=${choose}>
    <option value="">All hosts</option>
    ${hosts.map(({ hostId, label }) => html`<option value=${hostId}>${label}</option>`)}
  </select>`;
}

function Results({ listing }) {
  const chosen = chosenHost();
  const hosts = listing.hosts.value.filter((host) => !chosen || host.hostId === chosen);
  const filled = hosts.filter((host) => host.sessions.length || host.nextCursor || host.error);
  const isSettled = listing.settled.value;
  const healthy = hosts.filter((host) => !host.error);
  const isEmpty = isSettled && healthy.length > 0 && filled.every((host) => host.error);
  return html`
    <${Problem} error=${listing.error.value} />
    ${filled.map((host) => html`<${Host} key=${host.hostId} host=${host} listing=${listing} />`)}
    ${!isSettled && html`<${Loading} label="Waiting for hosts" lines=${filled.length ? 2 : 10} />`}
    ${isEmpty && html`<${Nothing} search=${listing.search} />`}`;
}

function Nothing({ search: text }) {
  if (!text) {
    return html`<${Empty} title="No sessions yet">
      <p>Sessions from Codex's CLI, VS Code, Atlas and ChatGPT appear here as you start them.</p>
    <//>`;
  }
  return html`<${Empty} title="No title contains “${text}”">
    <p>Search reads titles only, never messages, and leaves out archived sessions.</p>
    <button onClick=${() => search("")}>Clear search</button>
  <//>`;
}

const Host = memo(({ host, listing }) => {
  const { hostId, label, sessions, nextCursor, error } = host;
  const count = counted(sessions.length, "session");
  const isGrowing = listing.growing.value.includes(hostId);
  const row = (each) =>
    html`<${Row} key=${each.threadId} hostId=${hostId} row=${each} search=${listing.search} />`;
  return html`<section class="host" aria-label=${label}>
    <h2>
      <bdi>${label}</bdi>
      ${host.kind === "node" && html`<span class="tag">Read-only node</span>`}
      <span class="quiet">${error ? "Unavailable" : nextCursor ? `Newest ${count}` : count}</span>
    </h2>
    <${Problem} error=${error} />
    ${sessions.length > 0 && html`<table>
      <thead>
        <tr>${COLUMNS.map(([key, name]) => html`<th scope="col" class=${key}>${name}</th>`)}</tr>
      </thead>
      <tbody>${sessions.map(row)}</tbody>
    </table>`}
    ${nextCursor && html`<button class="more" aria-busy=${isGrowing} onClick=${() => listing.more(hostId)}>
      ${listing.search ? "Search further" : "Load more"}
    </button>`}
  </section>`;
});

const Row = memo(({ hostId, row, search: text }) => {
  const path = paths.session(hostId, row.threadId);
  const isSelected = useComputed(() => selected.value === path).value;
  const select = () => (selected.value = path);
  return html`<tr class=${isSelected ? "selected" : ""} onClick=${followRowLink}>
    <td class="title ${row.untitled ? "quiet" : ""}">
      <a href=${path} title=${row.name} onFocus=${select} onClick=${select}>
        <bdi>${marked(row.name, text)}</bdi>
        ${row.sessionKey && html`<span class="tag">Chat</span>`}
      </a>
    </td>
    <td class="project" title=${row.cwd}><bdi>${projectOf(row)}</bdi></td>
    <td class="branch" title=${row.gitBranch}><bdi>${row.gitBranch}</bdi></td>
    <td class="source"><bdi>${sourceOf(row)}</bdi></td>
    <td class="state"><${Status} ...${statusOf(row)} /></td>
    <td class="age"><${Time} at=${lastUsed(row)} relative /></td>
  </tr>`;
});

function followRowLink({ target, currentTarget }) {
  if (!target.closest("a") && getSelection().isCollapsed) currentTarget.querySelector("a").click();
}

function marked(title, text) {
  if (!text) return title;
  const pattern = new RegExp(`(${text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
  return title.split(pattern).map((part, n) => (n % 2 ? html`<mark>${part}</mark>` : part));
}
