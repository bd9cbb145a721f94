// The sidebar: links to the views, the chats, and each host's newest sessions.

import { html, useSignal } from "../../vendor/ui.js";
import { link, signOut } from "../gateway/link.js";
import { allSessions, isConfigInvalid } from "../state/catalog.js";
import { forgetDrafts } from "../state/drafts.js";
import { chats } from "../state/chats.js";
import { requests } from "../state/inbox.js";
import { nodes } from "../state/nodes.js";
import { paths, route } from "../state/route.js";
import { counted, lastUsed, messageOf, projectOf, statusOf } from "../state/format.js";
import { Icon, Loading, memo, Status, Time } from "./common.js";
import { NewChat } from "./new-chat.js";
import { needed } from "./inbox.js";
import { isInSidebar, useHeld } from "./pointer.js";

const NEWEST_CHATS = 4;
const CONNECTING = { label: "Connecting…", tone: "idle" };
const OFFLINE = { label: "Not connected", tone: "warning" };

export function Sidebar() {
  const all = allSessions.hosts.value;
  const hosts = useHeldList(all, "hostId", [all.length === 0]);
  const pairings = nodes.data.value?.pending.length;
  const rows = hosts.length > 3 ? 3 : hosts.length > 1 ? 5 : 10;
  return html`
    <p class="brand"><img src="/static/icon.svg" alt="" width="22" height="22" />Codex Doctor</p>
    <div class="pages">
      <${Link} to=${needed.value ? "#/" : paths.sessions}>
        <${Icon} name="list" />Sessions
        ${needed.value > 0 && html`<span class="tag warning">${needed.value} waiting</span>`}
      <//>
      <${Link} to=${paths.health}>
        <${Icon} name="health" />Health
        ${isConfigInvalid.value && html`<span class="tag error">Invalid config</span>`}
        ${pairings > 0 && html`<span class="tag warning">${counted(pairings, "request")}</span>`}
      <//>
      <${NewChat} class="plain" />
    </div>
    <div class="scroll" data-zone="sidebar">
      <${Chats} />
      ${hosts.map((host) => html`<${Newest} key=${host.hostId} host=${host} rows=${rows} />`)}
      ${allSessions.error.value && html`<p class="failure">
        <${Icon} name="warning" />No sessions can be listed. ${messageOf(allSessions.error.value)}
      </p>`}
      ${!allSessions.settled.value && html`<${Loading} label="Waiting for hosts" lines=${3} />`}
    </div>
    <div class="account">
      ${link.value.phase === "online"
        ? html`<${Status} label="Connected" tone="ok" meaning="Gateway ${link.value.version}" />`
        : html`<${Status} ...${link.value.phase === "connecting" ? CONNECTING : OFFLINE} />`}
      <button class="plain" onClick=${leave}>Sign out</button>
    </div>`;
}

function leave() {
  forgetDrafts();
  signOut();
}

/** While the pointer is in the sidebar, entries change but keep their places. */
function useHeldList(list, key, basis) {
  const update = (old) => list.find((each) => each[key] === old[key]) ?? old;
  return useHeld(list, isInSidebar.value, (before) => before.map(update), basis);
}

function Link({ to, ...rest }) {
  const isCurrent = route.value.path === to.split("?")[0];
  return html`<a href=${to} aria-current=${isCurrent ? "page" : null} ...${rest} />`;
}

function Entry({ to, title, at, status, children }) {
  return html`<li><${Link} to=${to} title=${title} class="entry">
    <bdi>${title}</bdi>
    <small>${status ? html`<${Status} ...${status} />` : html`<bdi>${children}</bdi>`}</small>
    <${Time} at=${at} relative />
  <//></li>`;
}

function Chats() {
  const showsAll = useSignal(false);
  const all = chats.data.value ?? [];
  const needs = (chat) => requests.value?.find((each) => each.sessionKey === chat.key);
  const wanted = all.filter((chat, n) => showsAll.value || n < NEWEST_CHATS || needs(chat));
  const visible = useHeldList(wanted, "key", [showsAll.value, chats.data.value === null]);
  if (!visible.length) return null;
  function status(chat) {
    if (!needs(chat)) return chat.hasActiveRun && { label: "Running", tone: "ok busy" };
    return { label: needs(chat).questions ? "Needs input" : "Needs approval", tone: "warning" };
  }
  return html`<div role="group" aria-label="Chats">
    <h2>Chats</h2>
    <ul>${visible.map((chat) => html`<${Entry} key=${chat.key} to=${paths.chat(chat.key)}
      title=${chat.label} at=${chat.updatedAt} status=${status(chat)}>
      ${dotted(chat.source ? "Branch" : "Chat", chat.model)}
    <//>`)}</ul>
    ${all.length > NEWEST_CHATS && html`<button class="plain"
      onClick=${() => (showsAll.value = !showsAll.value)}>
      ${showsAll.value ? "Show fewer" : `Show all ${all.length}`}
    </button>`}
  </div>`;
}

const Newest = memo(({ host, rows }) => {
  const { hostId, label, sessions, error } = host;
  const newest = useHeldList(sessions.slice(0, rows), "threadId", [Boolean(error)]);
  const isNotable = (row) => row.status !== "notLoaded" && row.status !== "idle";
  return html`<div role="group" aria-label=${label}>
    <h2><bdi>${label}</bdi></h2>
    ${error && html`<p class="failure"><${Icon} name="warning" />${error.message}</p>`}
    ${!error && !newest.length && html`<p class="quiet">No sessions</p>`}
    <ul>${newest.map((row) => html`<${Entry} key=${row.threadId}
      to=${paths.session(hostId, row.threadId)} title=${row.name} at=${lastUsed(row)}
      status=${isNotable(row) && statusOf(row)}>
      ${dotted(projectOf(row), row.gitBranch)}
    <//>`)}</ul>
  </div>`;
});

function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}
