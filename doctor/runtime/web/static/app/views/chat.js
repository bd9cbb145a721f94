// A chat: the messages copied from its source, then its own turns as they happen.

import { html, useEffect, useLayoutEffect, useMemo, useRef } from "../../vendor/ui.js";
import { branch } from "../state/catalog.js";
import { Chat } from "../state/chat.js";
import { waiting } from "../state/chats.js";
import { go, paths } from "../state/route.js";
import { projectOf } from "../state/format.js";
import { Composer } from "./composer.js";
import { Holder } from "./holder.js";
import { Item, Note, TurnState } from "./items.js";
import { Icon, Loading, memo, Problem, useAction, useTitle } from "./common.js";
import { Request } from "./requests.js";
import { Scroller } from "./scroller.js";

const LOCK = "A branch keeps the model that Codex chose for its source. It cannot be changed here.";

export function ChatView({ sessionKey }) {
  const chat = useMemo(() => new Chat(sessionKey), []);
  const scroller = useRef();
  useEffect(() => chat.follow(), []);
  const session = chat.session.value;
  const error = chat.history.error.value ?? chat.record.error.value ?? chat.older.error.value;
  const pending = waiting.value.filter((each) => each.sessionKey === sessionKey);
  const items = chat.items.value;
  const lastCopied = items?.findLast((item) => item.mirrored);
  const hasOlder = Boolean(chat.cursor.value);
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
    <${Scroller} label="Chat" ref=${scroller} onNearTop=${more} hasOlder=${items ? hasOlder : undefined}>
      <${Problem} error=${error} />
      ${!items && !error && html`<${Loading} label="Loading the chat" />`}
      ${hasOlder && html`<p class="edge">Loading earlier messages…</p>`}
      <div>
        ${items?.map((item) => html`<${Entry} key=${item.id} chat=${chat} item=${item}
          isLastCopied=${item === lastCopied} isWaiting=${pending.length > 0 && item.raw?.type === "turn"} />`)}
      </div>
    <//>
    <footer class="dock">
      ${session?.notice && html`<${Note} text=${session.notice} level="warning" />`}
      ${chat.origin.data.value?.movedOn && html`<${MovedOn} chat=${chat} ...${session.source} />`}
      <${Holder} sessionKey=${sessionKey} />
      <div class="requests" aria-live="polite">
        ${pending.length > 0 && html`<${Request} key=${pending[0].id} pending=${pending[0]} />`}
        ${pending.length > 1 && html`<p class="quiet">${pending.length - 1} more after this one.</p>`}
      </div>
      ${session && html`<${Composer} chat=${chat} session=${session} isRunning=${session.hasActiveRun}
        onSent=${() => scroller.current?.toEnd()} />`}
    </footer>`;
}

function Facts({ model, modelProvider, modelSelectionLocked: isLocked, cwd, source, permissions, host }) {
  const chosen = model && [model, modelProvider].filter(Boolean).join(" · ");
  return html`
    <li title=${isLocked && LOCK}>
      ${isLocked && html`<${Icon} name="lock" />`}
      <bdi>${isLocked
        ? chosen ? `Locked to ${chosen}` : "Model locked: Codex picks it on the first turn"
        : chosen || "Codex's default model"}</bdi>
    </li>
    ${host && html`<li>On <bdi>${host.label}</bdi></li>`}
    ${cwd && html`<li title=${cwd}><${Icon} name="folder" /><bdi>${projectOf({ cwd })}</bdi></li>`}
    ${source && html`<li>
      <${Icon} name="branch" /><a href=${paths.session(source.hostId, source.threadId)}>Original session</a>
    </li>`}
    ${permissions === "yolo" && html`<li class="status warning">Runs without asking</li>`}`;
}

const Entry = memo(({ chat, item, isLastCopied, isWaiting }) => {
  const { type, retryable, cancelled } = item.raw ?? {};
  return html`<div class="block" data-place=${item.id}>
    ${type === "turn"
      ? html`<${TurnState} item=${item} isWaiting=${isWaiting}>
        ${(retryable || cancelled) && html`<${Again} run=${() => chat.sendAgain(item.runId)}
          label=${cancelled ? "Send again" : "Try again"} />`}
      <//>`
      : html`<${Item} item=${item} isLive />`}
    ${isLastCopied && html`<p class="edge fork">
      <${Icon} name="branch" />The branch starts here. The original stays as it is.
    </p>`}
  </div>`;
});

function Again({ run, label }) {
  const action = useAction(run);
  return html`<button aria-busy=${action.busy} onClick=${() => action.run()}>${label}</button>
    ${action.error && html`<span role="alert">${action.error.message}</span>`}`;
}

function MovedOn({ chat, hostId, threadId }) {
  async function branchAfresh() {
    go(paths.chat(await branch(hostId, threadId, { fresh: true })));
    await chat.origin.reload();
  }
  return html`<${Note} text="The original has moved on since this branch was made." level="info">
    <${Again} run=${branchAfresh} label="Start a fresh branch" />
  <//>`;
}
