// A chat's message box, with Send and Stop.

import { html } from "../../vendor/ui.js";
import { online } from "../gateway/link.js";
import { draftOf } from "../state/drafts.js";
import { Problem, useAction } from "./common.js";
import { NewChat } from "./new-chat.js";

export function Composer({ chat, session, isRunning, onSent }) {
  const draft = draftOf(session.key);
  const send = useAction(async () => {
    await draft.send((message, key) => chat.send(message, key));
    onSent();
  });
  const stop = useAction(() => chat.stop());
  const canSend = online.value && !session.refusal && draft.text.trim() !== "";

  function submit(event) {
    event.preventDefault();
    if (canSend) send.run();
  }
  function onKeyDown(event) {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) submit(event);
  }
  function advice() {
    if (!online.value) return "The gateway is not connected. Your draft stays here.";
    if (draft.key && !send.busy && !send.error) {
      return chat.messageOf(draft.key)
        ? "This message has arrived. Sent again, it will not run twice."
        : "This message was not confirmed. Send it again: it will not run twice.";
    }
    if (isRunning) return "A message sent now waits for this turn to end.";
    return "Enter sends. Shift+Enter starts a new line.";
  }

  return html`<${Problem} error=${session.refusal ?? send.error ?? stop.error}>
    ${send.error?.reason === "LOCKED" && html`<${NewChat} cwd=${session.host ? "" : session.cwd} />`}
  <//>
  <form class="composer" onSubmit=${submit}>
    <div class="field">
      <textarea aria-label="Message" aria-describedby="advice" placeholder="Message Codex" rows="1"
        dir="auto" value=${draft.text} disabled=${Boolean(session.refusal)} data-autofocus
        onInput=${(event) => (draft.text = event.target.value)} onKeyDown=${onKeyDown} />
      ${isRunning && html`<button type="button" disabled=${!online.value} onClick=${stop.run}>Stop</button>`}
      <button class="primary" disabled=${!canSend} aria-busy=${send.busy}>Send</button>
    </div>
    <p id="advice" class="quiet">${advice()}</p>
  </form>`;
}
