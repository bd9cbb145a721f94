// The message box of a running session, with Steer and Stop.

import { html } from "../../vendor/ui.js";
import { online } from "../gateway/link.js";
import { escapeInvisible } from "../state/format.js";
import { announce, Problem, useAction } from "./common.js";

export function Steering({ watch, draft, isRunning }) {
  const steer = useAction(async () => {
    const text = draft.value;
    await watch.steer(text);
    if (draft.value.startsWith(text)) draft.value = draft.value.slice(text.length);
    announce("Sent. Codex reads it at its next step.");
  });
  const stop = useAction(async () => {
    const left = await watch.stop();
    if (left.length) watch.problem.value = { message: `Stopped, but still running: ${escapeInvisible(left.join(", "))}` };
  });
  const canAct = online.value && isRunning;
  const canSteer = canAct && draft.value.trim() !== "";

  function submit(event) {
    event.preventDefault();
    if (canSteer) steer.run();
  }
  function onKeyDown(event) {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) submit(event);
  }
  const advice = isRunning
    ? "Your message joins the running turn. It never starts one."
    : "The turn has ended, so this was not sent. Steering never starts a turn.";

  return html`<form class="composer" onSubmit=${submit}>
    <${Problem} error=${steer.error ?? stop.error} />
    <div class="field">
      <textarea aria-label="Steer" aria-describedby="advice" placeholder="Steer this turn" rows="1" dir="auto"
        value=${draft.value} onInput=${(event) => (draft.value = event.target.value)} onKeyDown=${onKeyDown} />
      ${isRunning
        ? html`<button type="button" disabled=${!canAct} aria-busy=${stop.busy} onClick=${stop.run}>Stop</button>`
        : html`<button type="button" onClick=${() => (draft.value = "")}>Discard</button>`}
      <button class="primary" disabled=${!canSteer} aria-busy=${steer.busy}>Steer</button>
    </div>
    <p id="advice" class="quiet">${advice}</p>
  </form>`;
}
