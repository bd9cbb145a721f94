// Where the operator writes, sends, and stops a turn.

import { html } from "../../vendor/ui.js";
import { online } from "../gateway/link.js";
import { draftOf } from "../state/chats.js";
import { Problem, useAction } from "./parts.js";

export function Composer({ chat, session, isRunning, onSent }) {
  const draft = draftOf(session.key);
  const send = useAction(async () => {
    const text = draft.value;
    await chat.send(text);
    if (draft.value.startsWith(text)) draft.value = draft.value.slice(text.length);
    onSent();
  });
  const stop = useAction(() => chat.stop());
  const canSend = online.value && !session.refusal && draft.value.trim() !== "";

  function submit(event) {
    event.preventDefault();
    if (canSend) send.run();
  }
  function onKeyDown(event) {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) submit(event);
  }
  const advice = isRunning
    ? "A message sent now waits for this turn to end."
    : "Enter sends. Shift+Enter starts a new line.";

  return html`<form class="composer" onSubmit=${submit}>
    <${Problem} error=${session.refusal ?? send.error ?? stop.error} />
    <div class="field">
      <textarea aria-label="Message" aria-describedby="advice" placeholder="Message Codex" rows="1"
        dir="auto" value=${draft.value} disabled=${Boolean(session.refusal)} data-autofocus
        onInput=${(event) => (draft.value = event.target.value)} onKeyDown=${onKeyDown} />
      ${isRunning && html`<button type="button" disabled=${!online.value} onClick=${stop.run}>Stop</button>`}
      <button class="primary" disabled=${!canSend} aria-busy=${send.busy}>Send</button>
    </div>
    <p id="advice" class="quiet">
      ${online.value ? advice : "The gateway is not connected. Your draft stays here."}
    </p>
  </form>`;
}
