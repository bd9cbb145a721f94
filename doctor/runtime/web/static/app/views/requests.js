// What a running turn asks of the operator. Nothing here takes the focus or has a default.

import { html, useId } from "../../vendor/ui.js";
import { online } from "../gateway/link.js";
import { answer, decide } from "../state/chats.js";
import { spelledOut } from "../state/words.js";
import { Changes, Code } from "./items.js";
import { Decision, Icon, Problem, useAction } from "./parts.js";

const ASKS = { command: "Run this command?", fileChange: "Make these changes?" };

export function Request({ pending }) {
  return html`<${pending.request ? Approval : Questions} ...${pending} />`;
}

function Approval({ id, request, expiresAtMs }) {
  const { kind, title, description, command, cwd, reason, detail, changes } = request;
  const action = useAction((decision) => decide(id, decision));
  const why = reason ?? (command || changes?.length ? null : description);
  return html`<section class="request" aria-label="Approval">
    <h2><${Icon} name="warning" />${ASKS[kind] ?? title}</h2>
    ${why && html`<p>${spelledOut(why)}</p>`}
    ${command && html`<${Code} text=${spelledOut(command)} />`}
    ${changes && html`<${Changes} changes=${changes} />`}
    ${detail && html`<${Code} text=${spelledOut(detail)} />`}
    ${cwd && html`<p class="quiet">In <code>${spelledOut(cwd)}</code></p>`}
    <${Problem} error=${action.error} />
    <div class="buttons">
      <${Deadline} at=${expiresAtMs} />
      <${Decision} action=${action} value="deny">Deny<//>
      <${Decision} action=${action} value="allow-once" class="primary">Allow once<//>
    </div>
  </section>`;
}

function Questions({ id, questions, expiresAtMs }) {
  const action = useAction((answers) => answer(id, answers));
  function submit(event) {
    event.preventDefault();
    const form = new FormData(event.target);
    const given = (n) => [form.get(`text${n}`) || form.get(`choice${n}`)].filter(Boolean);
    action.run(Object.fromEntries(questions.map(({ questionId }, n) => [questionId, given(n)])));
  }
  return html`<form class="request" aria-label="Question" onSubmit=${submit}>
    <h2><${Icon} name="chat" />Codex asks</h2>
    ${questions.map((question, n) => html`<${Question} number=${n} ...${question} />`)}
    <${Problem} error=${action.error} />
    <div class="buttons">
      <${Deadline} at=${expiresAtMs} />
      <${Decision} action=${action} value=${null}>Skip<//>
      <button class="primary" disabled=${!online.value} aria-busy=${action.busy}>Answer</button>
    </div>
  </form>`;
}

function Question({ number, header, question, options, isOther, isSecret }) {
  const id = useId();
  const isOpen = isOther || !options.length;
  return html`<fieldset>
    <legend>${header && html`<b>${header}:</b> `}${question}</legend>
    ${options.map(({ label, description }) => html`<label>
      <input type="radio" name="choice${number}" value=${label} required=${!isOpen} />
      <span>${label} <span class="quiet">${description}</span></span>
    </label>`)}
    ${isOpen && html`<label for=${id} class="quiet">${options.length ? "Or in your own words" : "Your answer"}</label>
      <input id=${id} name="text${number}" type=${isSecret ? "password" : "text"} autocomplete="off"
        required=${!options.length} />`}
  </fieldset>`;
}

function Deadline({ at }) {
  const time = new Date(at).toLocaleTimeString(undefined, { timeStyle: "short" });
  return html`<p class="quiet">Declined at ${time} if nobody answers.</p>`;
}
