// The requests that wait for the operator, each with who asks and the form that answers it.

import { computed, html, useEffect, useLayoutEffect, useRef, useSignal } from "../../vendor/ui.js";
import { online } from "../gateway/link.js";
import { allSessions } from "../state/catalog.js";
import { activityOf } from "../state/filter.js";
import { age, counted, escapeInvisible, projectOf } from "../state/format.js";
import { answer, inbox, keyOf, requests, whenEmpty } from "../state/inbox.js";
import { otherHolder } from "../state/leases.js";
import { notifications, toggleNotifications } from "../state/notifications.js";
import { paths } from "../state/route.js";
import { announce, Icon, Problem } from "./common.js";
import { Holder } from "./holder.js";
import { leave, useHeld, zone } from "./pointer.js";
import { RequestForm } from "./requests.js";

// A click this soon after a form has moved was aimed at something else.
const STEADY_MS = 600;
const OUTCOMES = { allowed: "Allowed", declined: "Declined", answered: "Answered" };

/** The waiting sessions that have no request here, such as those of a read-only node. */
const waitingElsewhere = computed(() => {
  const asked = new Set(requests.value?.map(({ hostId, threadId }) => `${hostId} ${threadId}`));
  return allSessions.hosts.value.flatMap(({ hostId, sessions }) => {
    return sessions.filter((row) => activityOf(row) === "waiting" && !asked.has(`${hostId} ${row.threadId}`));
  }).length;
});
export const needed = computed(() => (requests.value?.length ?? 0) + waitingElsewhere.value);

export function Inbox() {
  const waiting = requests.value ?? [];
  // Under the pointer, a request that has gone leaves a gap. A new one waits if it would push rows.
  const keep = (before) => (zone.value === "rows" ? before : withNew(before, waiting));
  const isHeld = zone.value === "rows" || zone.value === "inbox";
  const places = useHeld(waiting, isHeld, keep, [requests.value === null]);
  const unshown = withNew(places, waiting).slice(places.length);
  return html`<section class="inbox" aria-label="Needs you" data-zone="inbox">
    <header>
      <h2>Needs you</h2>
      <p class="quiet" role="status"><${Summary} unshown=${unshown} /></p>
      <${NotifyButton} />
    </header>
    <${Problem} error=${inbox.error.value?.reason !== "SETTINGS_INVALID" && inbox.error.value} />
    <${Cards} places=${places} waiting=${waiting} hasOrigin />
  </section>`;
}

/** What one session asks, above its message box. */
export function SessionRequests({ hostId, threadId }) {
  const own = (requests.value ?? []).filter((each) => each.hostId === hostId && each.threadId === threadId);
  return html`<div class="requests" aria-live="polite">
    <${Cards} places=${own.slice(0, 1)} waiting=${own} />
    ${own.length > 1 && html`<p class="quiet">${own.length - 1} more after this one.</p>`}
  </div>`;
}

function withNew(places, waiting) {
  const placed = new Set(places.map(keyOf));
  return [...places, ...waiting.filter((request) => !placed.has(keyOf(request)))];
}

function Summary({ unshown: [first, ...more] }) {
  const [count, elsewhere] = [requests.value?.length, waitingElsewhere.value];
  if (first) {
    return html`<button class="unshown" onClick=${leave}>
      <span class="status warning">Show ${counted(more.length + 1, "new request")}</span>
      <code>${escapeInvisible(first.description.slice(0, 200))}</code>
    </button>`;
  }
  if (count) return counted(count, "request");
  if (elsewhere) return `${counted(elsewhere, "session")}, to be answered in Codex itself`;
  if (count === undefined || !online.value || inbox.error.value) return "Not known";
  return whenEmpty.value;
}

function NotifyButton() {
  const isOn = notifications.value === "on";
  return notifications.value && html`<button class="plain" aria-pressed=${isOn} onClick=${toggleNotifications}
    aria-label="Notify me" title="A browser notification for each request, while you are in another window">
    <${Icon} name="bell" /><span>${isOn ? "Notifying" : "Notify me"}</span>
  </button>`;
}

function Cards({ places, waiting, hasOrigin }) {
  const current = new Set(waiting.map(keyOf));
  return places.map((request, n) => html`<${Card} key=${keyOf(request)} request=${request} position=${n}
    isWaiting=${current.has(keyOf(request))} hasOrigin=${hasOrigin} />`);
}

function Card({ request, position, isWaiting, hasOrigin }) {
  const [box, height] = [useRef(), useRef()];
  const outcome = useSignal(null);
  const steadyAt = useSignal(null);
  useEffect(() => {
    const timer = setTimeout(() => (steadyAt.value = position), STEADY_MS);
    return () => clearTimeout(timer);
  }, [position]);
  // Measured while the form is still there.
  if (!isWaiting) height.current ??= box.current?.getBoundingClientRect().height;
  else height.current = undefined;
  useLayoutEffect(() => {
    box.current.style.height = isWaiting ? "" : `${height.current}px`;
  }, [isWaiting]);

  async function settle(reply) {
    outcome.value = "Sending your answer…";
    try {
      const done = await answer(request, reply);
      outcome.value = OUTCOMES[done.outcome];
      if (done.notice) announce(done.notice);
    } catch (error) {
      outcome.value = null;
      // The form may have gone, and with it the place for this.
      if (error.reason === "NOT_PENDING") announce(`Too late: your answer had no effect. ${error.message}`);
      throw error;
    }
  }
  return html`<div class="card" ref=${box}>
    ${isWaiting
      ? html`<${RequestForm} request=${request} settle=${settle}
          isPaused=${steadyAt.value !== position || Boolean(otherHolder(request.sessionKey))}
          origin=${html`${hasOrigin && html`<${Origin} request=${request} />`}<${Holder} sessionKey=${request.sessionKey} />`}
          note=${html`<${Waited} since=${request.createdAtMs} />`} />`
      : html`<p class="settled quiet">${outcome.value ?? "Answered elsewhere, or no longer waiting"}</p>`}
  </div>`;
}

function Origin({ request }) {
  const { session, cwd, hostId, hostLabel, sessionKey } = request;
  const hosts = allSessions.hosts.value;
  const machine = hostLabel ?? (hosts.length > 1 && hosts.find((host) => host.hostId === hostId)?.label);
  return html`<ul class="facts origin">
    <li><a href=${paths.asker(request)}><bdi>${session}</bdi></a></li>
    ${sessionKey && html`<li class="tag">Chat</li>`}
    ${cwd && html`<li title=${cwd}><${Icon} name="folder" /><bdi>${projectOf(request)}</bdi></li>`}
    ${machine && html`<li><bdi>${machine}</bdi></li>`}
  </ul>`;
}

function Waited({ since }) {
  const now = useSignal(Date.now());
  useEffect(() => {
    const timer = setInterval(() => (now.value = Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.max(0, Math.floor((now.value - since) / 1000));
  // Or a screen reader would announce every second.
  return html`<span aria-live="off">Waiting for ${seconds < 60 ? `${seconds} s` : age(since, now.value)}</span>`;
}
