// The layout around every view, with the connection banner, focus and shortcut keys.

import { html, signal, useEffect, useLayoutEffect, useRef } from "../../vendor/ui.js";
import { link, reconnectNow } from "../gateway/link.js";
import { nodes } from "../state/nodes.js";
import { go, paths, route } from "../state/route.js";
import { Icon, Loading, Notice, Problem } from "./common.js";
import { needed } from "./inbox.js";
import { isInSidebar, leave } from "./pointer.js";
import { Sessions } from "./sessions.js";
import { Sidebar } from "./sidebar.js";
import { SignIn } from "./sign-in.js";

const views = signal({ sessions: Sessions });
const loadError = signal(null);

/** Markdown and highlighting are most of the page's weight, and the list needs neither. */
export async function loadOtherViews() {
  try {
    const { Session, ChatView, Health } = await import("./other-views.js");
    views.value = { sessions: Sessions, session: Session, chat: ChatView, health: Health };
  } catch {
    loadError.value = { message: "Part of the page could not be loaded.", hint: "Reload it." };
  }
}

export function App() {
  const { phase, problem } = link.value;
  return phase === "signed-out" ? html`<${SignIn} problem=${problem} />` : html`<${Shell} />`;
}

function Shell() {
  const [main, nav] = [useRef(), useRef()];
  const { view, path, ...ids } = route.value;
  const View = views.value[view];
  const enter = () => main.current.querySelector("[data-autofocus], #search")?.focus();
  useLayoutEffect(() => {
    // So that the keys scroll what was opened, and not the sidebar that it was opened from.
    if (view !== "sessions") enter();
  }, [path, View]);
  // What the pointer was over has gone with the last view.
  useLayoutEffect(() => void (isInSidebar.peek() || leave()), [path]);
  useEffect(() => {
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, []);
  const closeOnLink = (event) => event.target.closest("a") && nav.current.togglePopover(false);

  return html`<div class="shell">
    <button class="skip" onClick=${enter}>Skip to content</button>
    <nav id="sidebar" aria-label="Sidebar" popover="auto" ref=${nav} onClick=${closeOnLink}>
      <${Sidebar} />
    </nav>
    <main ref=${main}>
      <${PairingBanner} />
      <div class="view" key=${path}>
        <button class="plain menu-button" popovertarget="sidebar" aria-label="Menu">
          <${Icon} name="menu" />${needed.value > 0 && html`<span class="status warning" />`}
        </button>
        ${View
          ? html`<${View} ...${ids} />`
          : html`<${Problem} error=${loadError.value} /><${Loading} label="Loading" />`}
      </div>
      <${Banner} />
      <${Notice} />
    </main>
  </div>`;
}

/** Below the view, where it moves no row. */
function Banner() {
  return html`<div role="status">${link.value.phase === "reconnecting" && html`<div class="banner">
    <p><b>Reconnecting to the gateway…</b> What you see may be out of date.</p>
    <button onClick=${reconnectNow}>Try now</button>
  </div>`}</div>`;
}

/** Where the sidebar is hidden, its count of requests would go unseen. */
function PairingBanner() {
  const count = nodes.data.value?.pending.length;
  return count > 0 && route.value.view !== "health" && html`<div class="banner pairing" role="status">
    <p>${count > 1 ? "Machines wait" : "A machine waits"} for your approval.</p>
    <a class="button" href=${paths.health}>Review</a>
  </div>`;
}

function onKeyDown(event) {
  const isTaken = event.target.closest("input, textarea, select") || event.ctrlKey || event.metaKey;
  if (isTaken || document.querySelector("dialog[open], :popover-open")) return;
  if (event.key === "Escape") go(paths.sessions);
  if (event.key !== "/") return;
  event.preventDefault();
  go(paths.sessions);
  // After the list has been drawn.
  queueMicrotask(() => document.getElementById("search")?.select());
}
