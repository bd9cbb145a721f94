/* Made by `make page`, from the files in SOURCES.txt. */
import {
  Empty,
  Icon,
  Loading,
  Notice,
  Problem,
  Status,
  Time,
  chats,
  counted,
  everything,
  go,
  hostFilter,
  lastUsed,
  link,
  memo,
  nodes,
  pageTitle,
  paths,
  projectOf,
  query,
  reconnectNow,
  route,
  search,
  selected,
  shown,
  signIn,
  signOut,
  sourceOf,
  start,
  statusOf,
  useAction,
  useTitle,
  waiting
} from "./chunk.js";

// app/main.js
import { effect, html as html5, render } from "../vendor/ui.js";

// app/views/shell.js
import { html as html4, signal, useEffect as useEffect2, useLayoutEffect as useLayoutEffect2, useRef as useRef2 } from "../vendor/ui.js";

// app/views/sessions.js
import { html, useComputed, useEffect, useLayoutEffect, useRef } from "../vendor/ui.js";
var COLUMNS = Object.entries({
  title: "Title",
  project: "Project",
  branch: "Branch",
  source: "Source",
  state: "Status",
  age: "Age"
});
var STEPS = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 };
var scrollTop = 0;
function Sessions() {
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
  const resumed = !fromSearch && list.querySelector("tr.selected a") || links[0];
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
  const choose = (event) => hostFilter.value = event.target.value;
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
var Host = memo(({ host, listing }) => {
  const { hostId, label, sessions, nextCursor, error } = host;
  const count = counted(sessions.length, "session");
  const isGrowing = listing.growing.value.includes(hostId);
  const row = (each) => html`<${Row} key=${each.threadId} hostId=${hostId} row=${each} search=${listing.search} />`;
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
var Row = memo(({ hostId, row, search: text }) => {
  const path = paths.session(hostId, row.threadId);
  const isSelected = useComputed(() => selected.value === path).value;
  const select = () => selected.value = path;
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
  return title.split(pattern).map((part, n) => n % 2 ? html`<mark>${part}</mark>` : part);
}

// app/views/sidebar.js
import { html as html2, useSignal } from "../vendor/ui.js";
var NEWEST_CHATS = 4;
var CONNECTING = { label: "Connecting\u2026", tone: "idle" };
var OFFLINE = { label: "Not connected", tone: "warning" };
function Sidebar() {
  const hosts = everything.hosts.value;
  const requests = nodes.data.value?.pending.length;
  const rows = hosts.length > 3 ? 3 : hosts.length > 1 ? 5 : 10;
  return html2`
    <p class="brand"><img src="/static/icon.svg" alt="" width="22" height="22" />Codex Doctor</p>
    <div class="pages">
      <${Link} to=${paths.sessions}><${Icon} name="list" />Sessions<//>
      <${Link} to=${paths.health}>
        <${Icon} name="health" />Health
        ${requests > 0 && html2`<span class="tag warning">${counted(requests, "request")}</span>`}
      <//>
    </div>
    <div class="scroll">
      <${Chats} />
      ${hosts.map((host) => html2`<${Newest} key=${host.hostId} host=${host} rows=${rows} />`)}
      ${!everything.settled.value && html2`<${Loading} label="Waiting for hosts" lines=${3} />`}
    </div>
    <div class="account">
      ${link.value.phase === "online" ? html2`<${Status} label="Connected" tone="ok" meaning="Gateway ${link.value.version}" />` : html2`<${Status} ...${link.value.phase === "connecting" ? CONNECTING : OFFLINE} />`}
      <button class="plain" onClick=${signOut}>Sign out</button>
    </div>`;
}
function Link({ to, ...rest }) {
  return html2`<a href=${to} aria-current=${route.value.path === to ? "page" : null} ...${rest} />`;
}
function Entry({ to, title, at, status, children }) {
  return html2`<li><${Link} to=${to} title=${title} class="entry">
    <bdi>${title}</bdi>
    <small>${status ? html2`<${Status} ...${status} />` : html2`<bdi>${children}</bdi>`}</small>
    <${Time} at=${at} relative />
  <//></li>`;
}
function Chats() {
  const showsAll = useSignal(false);
  const all = chats.data.value ?? [];
  if (!all.length) return null;
  const needs = (chat) => waiting.value.find((each) => each.sessionKey === chat.key);
  const visible = all.filter((chat, n) => showsAll.value || n < NEWEST_CHATS || needs(chat));
  function status(chat) {
    if (!needs(chat)) return chat.hasActiveRun && { label: "Running", tone: "ok busy" };
    return { label: needs(chat).request ? "Needs approval" : "Needs input", tone: "warning" };
  }
  return html2`<div role="group" aria-label="Chats">
    <h2>Chats</h2>
    <ul>${visible.map((chat) => html2`<${Entry} key=${chat.key} to=${paths.chat(chat.key)}
      title=${chat.label} at=${chat.updatedAt} status=${status(chat)}>
      ${dotted(chat.source ? "Branch" : "Chat", chat.model)}
    <//>`)}</ul>
    ${all.length > NEWEST_CHATS && html2`<button class="plain"
      onClick=${() => showsAll.value = !showsAll.value}>
      ${showsAll.value ? "Show fewer" : `Show all ${all.length}`}
    </button>`}
  </div>`;
}
var Newest = memo(({ host, rows }) => {
  const { hostId, label, sessions, error } = host;
  const isNotable = (row) => row.status !== "notLoaded" && row.status !== "idle";
  return html2`<div role="group" aria-label=${label}>
    <h2><bdi>${label}</bdi></h2>
    ${error && html2`<p class="failure"><${Icon} name="warning" />${error.message}</p>`}
    ${!error && !sessions.length && html2`<p class="quiet">No sessions</p>`}
    <ul>${sessions.slice(0, rows).map((row) => html2`<${Entry} key=${row.threadId}
      to=${paths.session(hostId, row.threadId)} title=${row.name} at=${lastUsed(row)}
      status=${isNotable(row) && statusOf(row)}>
      ${dotted(projectOf(row), row.gitBranch)}
    <//>`)}</ul>
  </div>`;
});
function dotted(...parts) {
  return parts.filter(Boolean).join(" \xB7 ");
}

// app/views/sign-in.js
import { html as html3 } from "../vendor/ui.js";
function SignIn({ problem }) {
  useTitle("Sign in");
  const action = useAction((event) => {
    event.preventDefault();
    return signIn(event.target.elements.token.value.trim());
  });
  return html3`<main class="sign-in">
    <img src="/static/icon.svg" alt="" width="36" height="36" />
    <h1>Sign in to Codex Doctor</h1>
    <${Problem} error=${problem && { message: problem }} />
    <p>Run this on the gateway's machine, and open the link that it prints.</p>
    <pre>codex-doctor page</pre>
    <form onSubmit=${action.run}>
      <label for="token">Or enter the gateway's token</label>
      <input id="token" type="password" autocomplete="off" required />
      <button class="primary" aria-busy=${action.busy}>Sign in</button>
    </form>
  </main>`;
}

// app/views/shell.js
var views = signal({ sessions: Sessions });
var loadError = signal(null);
async function loadOtherViews() {
  try {
    const { Session, ChatView, Health } = await import("./other-views.js");
    views.value = { sessions: Sessions, session: Session, chat: ChatView, health: Health };
  } catch {
    loadError.value = { message: "Part of the page could not be loaded.", hint: "Reload it." };
  }
}
function App() {
  const { phase, problem } = link.value;
  return phase === "signed-out" ? html4`<${SignIn} problem=${problem} />` : html4`<${Shell} />`;
}
function Shell() {
  const [main, nav] = [useRef2(), useRef2()];
  const { view, path, ...ids } = route.value;
  const View = views.value[view];
  const enter = () => main.current.querySelector("[data-autofocus], #search")?.focus();
  useLayoutEffect2(() => {
    if (document.activeElement === document.body && view !== "sessions") enter();
  }, [path, View]);
  useEffect2(() => {
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, []);
  const closeOnLink = (event) => event.target.closest("a") && nav.current.togglePopover(false);
  return html4`<div class="shell">
    <button class="skip" onClick=${enter}>Skip to content</button>
    <nav id="sidebar" aria-label="Sidebar" popover="auto" ref=${nav} onClick=${closeOnLink}>
      <${Sidebar} />
    </nav>
    <main ref=${main}>
      <${Banner} />
      <div class="view" key=${path}>
        <button class="plain menu-button" popovertarget="sidebar" aria-label="Menu">
          <${Icon} name="menu" />${waiting.value.length > 0 && html4`<span class="status warning" />`}
        </button>
        ${View ? html4`<${View} ...${ids} />` : html4`<${Problem} error=${loadError.value} /><${Loading} label="Loading" />`}
      </div>
      <${Notice} />
    </main>
  </div>`;
}
function Banner() {
  return html4`<div role="status">${link.value.phase === "reconnecting" && html4`<div class="banner">
    <p><b>Reconnecting to the gateway…</b> What you see may be out of date.</p>
    <button onClick=${reconnectNow}>Try now</button>
  </div>`}</div>`;
}
function onKeyDown(event) {
  const isTaken = event.target.closest("input, textarea, select") || event.ctrlKey || event.metaKey;
  if (isTaken || document.querySelector("dialog[open], :popover-open")) return;
  if (event.key === "Escape") go(paths.sessions);
  if (event.key !== "/") return;
  event.preventDefault();
  go(paths.sessions);
  queueMicrotask(() => document.getElementById("search")?.select());
}

// app/main.js
var BLANK_MS = 400;
start();
await new Promise((resolve) => {
  setTimeout(resolve, BLANK_MS);
  effect(() => {
    const expectsRows = route.value.view === "sessions" && link.value.phase !== "signed-out";
    if (!expectsRows || everything.hosts.value.length) resolve();
  });
});
render(html5`<${App} />`, document.getElementById("app"));
effect(() => {
  const count = waiting.value.length ? `(${waiting.value.length}) ` : "";
  document.title = `${count}${pageTitle.value && `${pageTitle.value} \xB7 `}Codex Doctor`;
});
effect(function() {
  if (route.value.view === "sessions" && !everything.hosts.value.length) return;
  this.dispose();
  requestAnimationFrame(() => setTimeout(loadOtherViews));
});
