// A chat: the messages copied from its source, then its own turns as they happen.

import { html, useEffect, useLayoutEffect, useMemo, useRef, useSignal } from "../../vendor/ui.js";
import { Chat, exchanges, textOf } from "../state/chat.js";
import { waiting } from "../state/chats.js";
import { paths } from "../state/route.js";
import { projectOf, spelledOut } from "../state/words.js";
import { Composer } from "./composer.js";
import { Message } from "./items.js";
import { Icon, Loading, memo, Problem, useAction, useTitle } from "./parts.js";
import { Request } from "./requests.js";
import { Scroller } from "./scroller.js";

const PACE_MS = 50;
const PHASES = { preparing_context: "Preparing", starting_model: "Waiting for the model" };
const LOCK = "A branch keeps the model that Codex chose for its source. It cannot be changed here.";

export function ChatView({ sessionKey }) {
  const chat = useMemo(() => new Chat(sessionKey), []);
  const scroller = useRef();
  useEffect(() => chat.follow(), []);
  const session = chat.session.value;
  const error = chat.history.error.value ?? chat.older.error.value;
  const pending = waiting.value.filter((each) => each.sessionKey === sessionKey);
  const groups = exchanges(chat.messages.value);
  const lastCopied = groups.findLast((group) => group[0].mirrored);
  const runId = chat.runId.value;
  const isRunning = ([asked, reply]) =>
    !reply && (asked.status === "running" || (asked.status === "queued" && asked.runId === runId));
  const hasOlder = chat.hasOlder.value;
  const more = () => hasOlder && !error && !chat.older.loading.value && chat.older.reload();
  const title = session?.label ?? "Chat";
  useTitle(title);
  useLayoutEffect(() => {
    if (document.activeElement.matches(".scroll")) document.querySelector("textarea")?.focus();
  }, [Boolean(session)]);

  return html`
    <header class="bar subject">
      <a class="button plain" href=${paths.sessions} aria-label="All sessions"><${Icon} name="back" /></a>
      <div>
        <h1 title=${title}><bdi>${title}</bdi></h1>
        <ul class="facts">${session && html`<${Facts} ...${session} />`}</ul>
      </div>
    </header>
    <${Scroller} label="Chat" ref=${scroller} onNearTop=${more}>
      <${Problem} error=${error} />
      ${!session && !error && html`<${Loading} label="Loading the chat" />`}
      ${hasOlder && html`<p class="edge">Loading earlier messages…</p>`}
      <div>
        ${groups.map((group) => html`<div class="block" key=${group[0].id}>
          ${group.map((message) => html`<${Stored} key=${message.id} chat=${chat} message=${message} />`)}
          ${isRunning(group)
            ? html`<${Reply} chat=${chat} isWaiting=${pending.length > 0} />`
            : group[0].status && html`<${Outcome} chat=${chat} message=${group[0]} />`}
          ${group === lastCopied && html`<p class="edge fork">
            <${Icon} name="branch" />The branch starts here. The original stays as it is.
          </p>`}
        </div>`)}
      </div>
    <//>
    <footer class="dock">
      <div class="requests" aria-live="polite">
        ${pending.length > 0 && html`<${Request} key=${pending[0].id} pending=${pending[0]} />`}
        ${pending.length > 1 && html`<p class="quiet">${pending.length - 1} more after this one.</p>`}
      </div>
      ${session && html`<${Composer} chat=${chat} session=${session} isRunning=${session.hasActiveRun}
        onSent=${() => scroller.current?.toEnd()} />`}
    </footer>`;
}

function Facts({ model, modelProvider, modelSelectionLocked: isLocked, cwd, source, permissions }) {
  const chosen = model && [model, modelProvider].filter(Boolean).join(" · ");
  return html`
    <li title=${isLocked && LOCK}>
      ${isLocked && html`<${Icon} name="lock" />`}
      <bdi>${isLocked
        ? chosen ? `Locked to ${chosen}` : "Model locked: Codex picks it on the first turn"
        : chosen || "Codex's default model"}</bdi>
    </li>
    ${cwd && html`<li title=${cwd}><${Icon} name="folder" /><bdi>${projectOf({ cwd })}</bdi></li>`}
    ${source && html`<li>
      <${Icon} name="branch" /><a href=${paths.session(source.hostId, source.threadId)}>Original session</a>
    </li>`}
    ${permissions === "yolo" && html`<li class="status warning">Runs without asking</li>`}`;
}

const Stored = memo(({ message }) => html`<${Message}
  speaker=${message.role === "user" ? "You" : "Codex"} text=${textOf(message)} at=${message.timestamp} />`);

function Reply({ chat, isWaiting }) {
  const { text, phase, detail } = usePaced(chat.run) ?? {};
  const doing = isWaiting ? "Waiting for you" : (PHASES[phase] ?? "Working");
  return html`
    ${text && html`<${Message} speaker="Codex" text=${text} />`}
    <p class="activity" role="status">
      <span class="status ${isWaiting ? "warning" : "ok busy"}">${doing}</span>
      ${detail && !isWaiting && html`<code>${spelledOut(detail)}</code>`}
    </p>`;
}

/** A signal's value, at a pace that reading can follow. Each piece renders the whole reply again. */
function usePaced(source) {
  const paced = useSignal(source.peek());
  useEffect(() => {
    const timer = setInterval(() => (paced.value = source.peek() ?? paced.peek()), PACE_MS);
    return () => clearInterval(timer);
  }, []);
  return paced.value;
}

function Outcome({ chat, message }) {
  const retry = useAction(() => chat.retry(message));
  const words = { queued: "Queued", aborted: "Stopped" }[message.status];
  if (words) return html`<p class="activity"><span class="status idle">${words}</span></p>`;
  if (message.status !== "error") return null;
  return html`<${Problem} error=${retry.error ?? { message: message.errorMessage }}>
    ${message.retryable && html`<button aria-busy=${retry.busy} onClick=${retry.run}>Try again</button>`}
  <//>`;
}
