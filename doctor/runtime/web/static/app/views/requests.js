// Forms for approvals and questions. None takes the focus or has a default.

import { html, useEffect, useId, useRef, useSignal } from "../../vendor/ui.js";
import { online } from "../gateway/link.js";
import { answer, decide } from "../state/chats.js";
import { escapeInvisible } from "../state/format.js";
import { otherHolder } from "../state/leases.js";
import { Changes, Code } from "./code.js";
import { Decision, Icon, Problem, useAction } from "./common.js";

const ASKS = { command: "Run this command?", fileChange: "Make these changes?" };

/** A request of the open chat. */
export function Request({ pending }) {
  const { sessionKey, request, questions, expiresAtMs } = pending;
  const { hostLabel } = request ?? pending;
  const settle = (reply) => (request ? decide(pending, reply ? "allow-once" : "deny") : answer(pending, reply));
  const time = new Date(expiresAtMs).toLocaleTimeString(undefined, { timeStyle: "short" });
  return html`<${RequestForm} request=${request ?? { questions }} settle=${settle}
    origin=${hostLabel && html`<ul class="facts origin"><li>On <bdi>${hostLabel}</bdi></li></ul>`}
    isPaused=${Boolean(otherHolder(sessionKey))} note="Declined at ${time} if nobody answers." />`;
}

/**
 * `settle` gets null to refuse, true to allow, or a list of texts for each question's id.
 * `origin` says who asks. With `isPaused`, the buttons take no clicks.
 */
export function RequestForm({ request, settle, ...rest }) {
  const action = useAction(settle);
  return html`<${request.questions ? Questions : Approval} request=${request} action=${action} ...${rest} />`;
}

function Approval({ request, action, origin, note, isPaused }) {
  const { kind, title, description, command, cwd, reason, detail, changes } = request;
  const { canAllow = true, canDecline = true } = request;
  const why = reason ?? (command || changes?.length ? null : description);
  const [body, isRead] = useIsRead();
  const isOff = isPaused || !online.value;
  return html`<section class="request" aria-label="Approval">
    ${origin}
    <h2><${Icon} name="warning" />${Object.hasOwn(ASKS, kind) ? ASKS[kind] : escapeInvisible(title)}</h2>
    <div class="asked" ref=${body} tabindex=${isRead ? null : 0}>
      ${why && html`<p>${escapeInvisible(why)}</p>`}
      ${command && html`<${Code} text=${escapeInvisible(command)} />`}
      ${changes && html`<${Changes} changes=${changes} />`}
      ${detail && html`<${Code} text=${escapeInvisible(detail)} />`}
      ${cwd && html`<p class="quiet">In <code>${escapeInvisible(cwd)}</code></p>`}
      <i />
    </div>
    <${Problem} error=${action.error} />
    <div class="buttons">
      <p class="quiet">${isRead === false && canAllow ? "Scroll to its end to allow it." : note}</p>
      ${canDecline && html`<${Decision} action=${action} value=${null} disabled=${isOff}>Deny<//>`}
      ${canAllow && html`<${Decision} action=${action} value=${true} class="primary"
        disabled=${isOff || !isRead}>Allow once<//>`}
    </div>
  </section>`;
}

/** A ref for a box, and whether it has been scrolled to its last child. Null until that is known. */
function useIsRead() {
  const [box, isRead] = [useRef(), useSignal(null)];
  useEffect(() => {
    const note = (entries) => (isRead.value ||= entries.some((entry) => entry.isIntersecting));
    const observer = new IntersectionObserver(note, { root: box.current, rootMargin: "4px" });
    observer.observe(box.current.lastElementChild);
    return () => observer.disconnect();
  }, []);
  return [box, isRead.value];
}

function Questions({ request: { kind, title, description, questions }, action, origin, note, isPaused }) {
  const isOff = isPaused || !online.value;
  const isFromTool = kind === "elicitation";
  function submit(event) {
    event.preventDefault();
    const form = new FormData(event.target);
    const given = (n) => [form.get(`text${n}`) || form.get(`choice${n}`)].filter(Boolean);
    const missing = questions.findIndex(({ isOptional }, n) => !isOptional && !given(n).length);
    if (missing < 0) return action.run(Object.fromEntries(questions.map(({ questionId }, n) => [questionId, given(n)])));
    const box = event.target.elements[`text${missing}`];
    box.setCustomValidity("Choose an answer, or type one.");
    box.reportValidity();
    box.setCustomValidity("");
  }
  return html`<form class="request" aria-label="Question" onSubmit=${submit}>
    ${origin}
    <h2><${Icon} name="chat" />${isFromTool ? escapeInvisible(title) : "Codex asks"}</h2>
    <div class="asked">
      ${isFromTool && html`<p>${escapeInvisible(description)}</p>`}
      ${questions.map((question, n) => html`<${Question} number=${n} ...${question} />`)}
    </div>
    <${Problem} error=${action.error} />
    <div class="buttons">
      <p class="quiet">${note}</p>
      <${Decision} action=${action} value=${null} disabled=${isOff}>Skip<//>
      <button class="primary" disabled=${isOff} aria-busy=${action.busy}>Answer</button>
    </div>
  </form>`;
}

function Question({ number, header, question, options, isOther, isSecret, isOptional }) {
  const id = useId();
  const isOpen = isOther || !options.length;
  return html`<fieldset>
    <legend>
      ${header && html`<b>${escapeInvisible(header)}:</b> `}${escapeInvisible(question)}
      ${isOptional && html`<span class="quiet"> (optional)</span>`}
    </legend>
    ${options.map(({ label, description }) => html`<label>
      <input type="radio" name="choice${number}" value=${label} required=${!isOpen && !isOptional} />
      <span>${escapeInvisible(String(label))} <span class="quiet">${escapeInvisible(description ?? "")}</span></span>
    </label>`)}
    ${isOpen && html`<label for=${id} class="quiet">${options.length ? "Or in your own words" : "Your answer"}</label>
      <input id=${id} name="text${number}" type=${isSecret ? "password" : "text"} autocomplete="off"
        required=${!options.length && !isOptional} />`}
  </fieldset>`;
}
