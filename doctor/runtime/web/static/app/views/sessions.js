// The Sessions view: what needs the operator, what is running, and then the rest by host.

import { html, useEffect, useLayoutEffect, useRef, useSignal } from "../../vendor/ui.js";
import { isCurrent, shown } from "../state/catalog.js";
import { changeQuery, listQuery } from "../state/route.js";
import { Icon, useTitle } from "./common.js";
import { Inbox, needed } from "./inbox.js";
import { leave } from "./pointer.js";
import { NO_FILTER, Results } from "./results.js";
import { Filters, Search } from "./search.js";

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
  // The query on which Enter was pressed. Its first match opens as soon as there is one.
  const entered = useSignal(null);
  const isAwaited = entered.value === listQuery.value && isCurrent.value;
  const [hosts, isSettled] = isAwaited ? [listing.hosts.value, listing.settled.value] : [];
  useEffect(() => {
    if (!isAwaited) return;
    const first = list.current.querySelector("tbody a");
    if (first || isSettled) entered.value = null;
    first?.click();
  }, [isAwaited, hosts, isSettled]);
  useEffect(() => {
    const move = (event) => step(event, list.current);
    document.addEventListener("keydown", move);
    return () => document.removeEventListener("keydown", move);
  }, []);
  // The event comes a frame late, and a list that has gone by then reports its top.
  const remember = () => list.current && (scrollTop = list.current.scrollTop);
  const { status, cwd, host } = listQuery.value;
  const showsFilters = useSignal(Boolean(status || cwd || host));
  function showInbox() {
    changeQuery(NO_FILTER);
    list.current.scrollTop = 0;
  }

  return html`
    <header class="bar finder" onInput=${leave}>
      <h1>Sessions</h1>
      <div>${needed.value > 0 && html`<button class="tag warning" onClick=${showInbox}>${needed.value} waiting</button>`}</div>
      <${Search} onEnter=${(query) => (entered.value = query)} />
      <button class="plain" aria-label="Filters" aria-controls="filters" aria-expanded=${showsFilters.value}
        onClick=${() => (showsFilters.value = !showsFilters.value)}><${Icon} name="filter" /></button>
      <${Filters} isOpen=${showsFilters.value} />
    </header>
    <div class="scroll catalog" ref=${list} onScroll=${remember}>
      ${!listing.isFiltered && html`<${Inbox} />`}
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
  if (target.closest("input, select, nav, .request") && !fromSearch) return;
  const links = [...list.querySelectorAll("tbody a")];
  const at = links.indexOf(target);
  const resumed = (!fromSearch && list.querySelector("tr.selected a")) || links[0];
  const next = at < 0 ? resumed : links[at + STEPS[key]];
  (at === 0 && !next && STEPS[key] < 0 ? document.getElementById("search") : next)?.focus();
  event.preventDefault();
}
