// Components and hooks that the views share.

import { Component, html, signal, useEffect, useSignal } from "../../vendor/ui.js";
import { call, online } from "../gateway/link.js";
import { Disconnected } from "../gateway/socket.js";
import { now } from "../state/refresh.js";
import { paths, route } from "../state/route.js";
import { age, dateAndTime, messageOf, splitAtCommands } from "../state/format.js";

const ICONS = {
  archive: "M2 3h12v3H2zM3 6v7h10V6M6.5 9h3",
  back: "M10 3 5 8l5 5",
  bell: "M3 11.5h10l-1.3-2V6.5a3.7 3.7 0 0 0-7.4 0v3zM6.7 13.7h2.6",
  branch: "M4.5 2v8M4.5 10a2 2 0 1 0 .01 0M11.5 2a2 2 0 1 0 .01 0M11.5 6c0 3-7 1-7 4",
  chat: "M2.5 3h11v8H7l-3 2.5V11H2.5z",
  chevron: "m6 4 4 4-4 4",
  down: "M8 3v10M4 9l4 4 4-4",
  error: "M8 2a6 6 0 1 0 .01 0M6 6l4 4M10 6l-4 4",
  filter: "M2 4h12M4.5 8h7M6.5 12h3",
  folder: "M2 3.5h4l1.5 2H14v7H2z",
  health: "M1.5 8.5h3L6.5 3l3 10 2-4.5h3",
  info: "M8 2a6 6 0 1 0 .01 0M8 7.5V11M8 5.2v.01",
  list: "M2.5 4h11M2.5 8h11M2.5 12h7",
  lock: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  ok: "M8 2a6 6 0 1 0 .01 0M5.5 8.2l1.8 1.8 3.2-3.7",
  search: "M7 2.5a4.5 4.5 0 1 0 .01 0M10.5 10.5l3 3",
  skipped: "M8 2a6 6 0 1 0 .01 0M5.5 8h5",
  warning: "M8 2.5l6 10.5H2zM8 6.5v3M8 11.3v.01",
};

export function Icon({ name, label }) {
  const meaning = label ? { role: "img", "aria-label": label } : { "aria-hidden": "true" };
  return html`<svg class="icon icon-${name}" viewBox="0 0 16 16" ...${meaning}>
    <path d=${ICONS[name]} />
  </svg>`;
}

export function Status({ label, tone, meaning }) {
  return html`<span class="status ${tone}" title=${meaning}>${label}</span>`;
}

/** A date and time or, with `relative`, an age. Nothing at all if the time is not known. */
export function Time({ at, relative }) {
  const date = new Date(at || NaN);
  if (Number.isNaN(date.getTime())) return null;
  const offerExact = ({ currentTarget }) => (currentTarget.title = dateAndTime(date));
  return html`<time datetime=${date.toISOString()} onPointerEnter=${relative && offerExact}>
    ${relative ? age(date, now.value) : dateAndTime(date)}
  </time>`;
}

export function Problem({ error, children }) {
  if (!error) return null;
  const isConfig = error.reason === "SETTINGS_INVALID";
  const hint = isConfig ? "To see why, run codex-doctor on its machine." : error.hint;
  return html`<div class="problem" role="alert">
    <${Icon} name="warning" />
    <p>
      ${messageOf(error)} <span class="quiet"><${Advice} text=${hint} /></span>
      ${isConfig && route.value.view !== "health" && html`<a href=${paths.health}>Open Health</a>`}
    </p>
    ${children}
  </div>`;
}

const gatewayConfig = signal({});

/** A hint whose commands name the config that the gateway was started with. */
export function Advice({ text }) {
  const pieces = splitAtCommands(text ?? "", gatewayConfig.value);
  const isNeeded = pieces.length > 1 && online.value;
  useEffect(() => {
    if (isNeeded) call("page.config").then((reply) => (gatewayConfig.value = reply), () => {});
  }, [isNeeded]);
  return pieces.map((piece, n) => (n % 2 ? html`<code>${piece}</code>` : piece));
}

export function Empty({ title, children }) {
  return html`<div class="empty"><h2>${title}</h2>${children}</div>`;
}

export function Loading({ label, lines = 6 }) {
  const bars = Array.from({ length: lines }, () => html`<i />`);
  return html`<div class="loading" role="status" aria-label=${label}>${bars}</div>`;
}

/** Something that the operator asks for, with whether it is under way and how it failed. */
export function useAction(work) {
  const [busy, error] = [useSignal(false), useSignal(null)];
  async function run(...given) {
    if (busy.value) return;
    busy.value = true;
    error.value = null;
    try {
      await work(...given);
    } catch (failure) {
      error.value = failure;
    }
    busy.value = false;
  }
  useEffect(() => {
    if (error.peek() instanceof Disconnected && online.peek()) error.value = null;
  }, [error.value && online.value]);
  return { run, busy: busy.value, error: error.value };
}

export const pageTitle = signal("");

export function useTitle(title) {
  useEffect(() => {
    pageTitle.value = title;
  }, [title]);
}

/** `view`, drawn again only when a property or a signal that it reads has changed. */
export function memo(view) {
  return class extends Component {
    shouldComponentUpdate(next) {
      return Object.keys(next).some((name) => next[name] !== this.props[name]);
    }

    render(props) {
      return html`<${view} ...${props} />`;
    }
  };
}

const NOTICE_MS = 6000;
const UNDO_MS = 30_000;
const notice = signal(null);
let noticeTimer;

/** Say something briefly. `undo`, if given, is offered beside it. */
export function announce(text, undo) {
  notice.value = { text, undo };
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.value = null), undo ? UNDO_MS : NOTICE_MS);
}

export function Notice() {
  const { text, undo } = notice.value ?? {};
  const action = useAction(() => undo().catch((error) => announce(`Not undone. ${messageOf(error)}`, undo)));
  return html`<div class="notice" role="status">${text && html`<p>
    <span>${text}</span>
    ${undo && html`<button aria-busy=${action.busy} onClick=${action.run}>Undo</button>`}
  </p>`}</div>`;
}

/** A button that grants or refuses. A double click's second half may land on the next request. */
export function Decision({ action, value, ...rest }) {
  const onClick = (event) => event.detail > 1 || action.run(value);
  return html`<button type="button" disabled=${!online.value} aria-busy=${action.busy}
    onClick=${onClick} ...${rest} />`;
}
