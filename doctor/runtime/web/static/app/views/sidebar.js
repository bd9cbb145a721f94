// The way around: the two pages, the chats, and each host's newest sessions.

import { html, useSignal } from "../../vendor/ui.js";
import { link, signOut } from "../gateway/link.js";
import { everything } from "../state/catalog.js";
import { chats, waiting } from "../state/chats.js";
import { nodes } from "../state/nodes.js";
import { paths, route } from "../state/route.js";
import { counted, lastUsed, projectOf, statusOf } from "../state/words.js";
import { Icon, Loading, memo, Status, Time } from "./parts.js";

const NEWEST_CHATS = 4;
const CONNECTING = { label: "Connecting…", tone: "idle" };
const OFFLINE = { label: "Not connected", tone: "warning" };

export function Sidebar() {
  const hosts = everything.hosts.value;
  const requests = nodes.data.value?.pending.length;
  const rows = hosts.length > 3 ? 3 : hosts.length > 1 ? 5 : 10;
  return html`
    <p class="brand"><img src="/static/icon.svg" alt="" width="22" height="22" />Codex Doctor</p>
    <div class="pages">
      <${Link} to=${paths.sessions}><${Icon} name="list" />Sessions<//>
      <${Link} to=${paths.health}>
        <${Icon} name="health" />Health
        ${requests > 0 && html`<span class="tag warning">${counted(requests, "request")}</span>`}
      <//>
    </div>
    <div class="scroll">
      <${Chats} />
      ${hosts.map((host) => html`<${Newest} key=${host.hostId} host=${host} rows=${rows} />`)}
      ${!everything.settled.value && html`<${Loading} label="Waiting for hosts" lines=${3} />`}
    </div>
    <div class="account">
      ${link.value.phase === "online"
        ? html`<${Status} label="Connected" tone="ok" meaning="Gateway ${link.value.version}" />`
        : html`<${Status} ...${link.value.phase === "connecting" ? CONNECTING : OFFLINE} />`}
      <button class="plain" onClick=${signOut}>Sign out</button>
    </div>`;
}

function Link({ to, ...rest }) {
  return html`<a href=${to} aria-current=${route.value.path === to ? "page" : null} ...${rest} />`;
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
  if (!all.length) return null;
  const needs = (chat) => waiting.value.find((each) => each.sessionKey === chat.key);
  const visible = all.filter((chat, n) => showsAll.value || n < NEWEST_CHATS || needs(chat));
  function status(chat) {
    if (!needs(chat)) return chat.hasActiveRun && { label: "Running", tone: "ok busy" };
    return { label: needs(chat).request ? "Needs approval" : "Needs input", tone: "warning" };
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
  const isNotable = (row) => row.status !== "notLoaded" && row.status !== "idle";
  return html`<div role="group" aria-label=${label}>
    <h2><bdi>${label}</bdi></h2>
    ${error && html`<p class="failure"><${Icon} name="warning" />${error.message}</p>`}
    ${!error && !sessions.length && html`<p class="quiet">No sessions</p>`}
    <ul>${sessions.slice(0, rows).map((row) => html`<${Entry} key=${row.threadId}
      to=${paths.session(hostId, row.threadId)} title=${row.name} at=${lastUsed(row)}
      status=${isNotable(row) && statusOf(row)}>
      ${dotted(projectOf(row), row.gitBranch)}
    <//>`)}</ul>
  </div>`;
});

function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}
