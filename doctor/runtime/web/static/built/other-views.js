/* Made by `make page`, from the files in SOURCES.txt. */
import {
  Decision,
  Empty,
  Icon,
  Listing,
  Loading,
  Problem,
  Remote,
  Status,
  Time,
  announce,
  answer,
  archive,
  branch,
  call,
  counted,
  decide,
  draftOf,
  everything,
  go,
  keepFresh,
  loadedSession,
  locator,
  memo,
  nodes,
  on,
  online,
  paths,
  projectOf,
  settle,
  sourceOf,
  spelledOut,
  statusOf,
  useAction,
  useTitle,
  waiting,
  whyNotArchive,
  whyNotContinue
} from "./chunk.js";

// app/views/chat.js
import { html as html6, useEffect, useLayoutEffect as useLayoutEffect3, useMemo, useRef as useRef3, useSignal as useSignal2 } from "../vendor/ui.js";

// app/state/chat.js
import { batch, computed, signal } from "../vendor/ui.js";
var PAGE_MESSAGES = 100;
var Chat = class {
  session = signal(null);
  /** Oldest first. */
  messages = signal([]);
  hasOlder = signal(false);
  /** The turn under way, as `{runId, text, seq, phase?, detail?}`. */
  run = signal(null);
  runId = computed(() => this.run.value?.runId);
  history = new Remote(() => this.#catchUp());
  older = new Remote(() => this.#readOlder());
  #key;
  // The events that came since the history was asked for. It may or may not include them.
  #recent = [];
  #unacknowledged = null;
  constructor(sessionKey) {
    this.#key = { sessionKey };
  }
  /** Returns the function that stops following. */
  follow() {
    const ifOurs = (handle) => (event) => event.sessionKey === this.#key.sessionKey && handle(event);
    const stops = [
      on("chat", ifOurs((event) => this.#hear(event))),
      on("sessions.changed", ifOurs(this.history.reload)),
      keepFresh(this.history.reload)
    ];
    return () => stops.forEach((stop) => stop());
  }
  /** Sent again after a lost connection, the same text has the same key, and so runs only once. */
  async send(message) {
    if (this.#unacknowledged?.message !== message) {
      this.#unacknowledged = { message, idempotencyKey: crypto.randomUUID() };
    }
    await call("chat.send", { ...this.#key, ...this.#unacknowledged });
    this.#unacknowledged = null;
    this.history.reload();
  }
  async retry(message) {
    await call("chat.send", { ...this.#key, message: textOf(message), idempotencyKey: message.runId });
    this.history.reload();
  }
  stop() {
    return call("chat.abort", this.#key);
  }
  #hear(event) {
    const isSameRun = event.runId === this.run.value?.runId;
    if (this.history.loading.value) this.#recent.push(event);
    this.#apply(event);
    if (!isSameRun || !this.run.value || event.phase === "starting_model") this.history.reload();
  }
  #apply({ runId, seq, state, deltaText = "", phase, detail, message }) {
    const current = this.run.value?.runId === runId ? this.run.value : null;
    if (state === "status" || state === "delta") {
      const text = (current?.text ?? "") + deltaText;
      if (!current || seq > current.seq) this.run.value = { runId, seq, text, phase, detail };
      return;
    }
    batch(() => {
      if (current) this.run.value = null;
      if (message) this.messages.value = merged(this.messages.value, [message]);
    });
  }
  async #catchUp() {
    this.#recent = [];
    const reply = await call("chat.history", { ...this.#key, limit: PAGE_MESSAGES });
    const known = this.messages.value;
    const joinsUp = reply.hasMore && known.some(({ id }) => id === reply.messages[0].id);
    const kept = joinsUp ? known : known.filter(({ id }) => reply.messages.some((m) => m.id === id));
    const stored = reply.inFlightRun ?? null;
    batch(() => {
      this.session.value = reply.session;
      this.messages.value = merged(kept, reply.messages);
      if (!joinsUp) this.hasOlder.value = reply.hasMore;
      const current = this.run.value?.runId === stored?.runId ? this.run.value : null;
      this.run.value = stored && { ...current, ...stored };
      this.#recent.splice(0).forEach((event) => this.#apply(event));
    });
  }
  async #readOlder() {
    const before = this.messages.value[0].id;
    const reply = await call("chat.history", { ...this.#key, limit: PAGE_MESSAGES, before });
    batch(() => {
      this.messages.value = merged(this.messages.value, reply.messages);
      this.hasOlder.value = reply.hasMore;
    });
  }
};
function textOf({ content }) {
  return content.map((part) => part.text).join("\n");
}
function merged(known, fresh) {
  const byId = new Map(known.map((message) => [message.id, message]));
  for (const message of fresh) {
    if (JSON.stringify(byId.get(message.id)) !== JSON.stringify(message)) byId.set(message.id, message);
  }
  return [...byId.values()].sort((one, other) => one.id - other.id);
}
function exchanges(messages) {
  const byRun = Map.groupBy(messages, (message) => message.runId ?? message.id);
  return [...byRun.values()];
}

// app/views/composer.js
import { html } from "../vendor/ui.js";
function Composer({ chat, session, isRunning, onSent }) {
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
  const advice = isRunning ? "A message sent now waits for this turn to end." : "Enter sends. Shift+Enter starts a new line.";
  return html`<form class="composer" onSubmit=${submit}>
    <${Problem} error=${session.refusal ?? send.error ?? stop.error} />
    <div class="field">
      <textarea aria-label="Message" aria-describedby="advice" placeholder="Message Codex" rows="1"
        dir="auto" value=${draft.value} disabled=${Boolean(session.refusal)} data-autofocus
        onInput=${(event) => draft.value = event.target.value} onKeyDown=${onKeyDown} />
      ${isRunning && html`<button type="button" disabled=${!online.value} onClick=${stop.run}>Stop</button>`}
      <button class="primary" disabled=${!canSend} aria-busy=${send.busy}>Send</button>
    </div>
    <p id="advice" class="quiet">
      ${online.value ? advice : "The gateway is not connected. Your draft stays here."}
    </p>
  </form>`;
}

// app/views/items.js
import { html as html3, useSignal } from "../vendor/ui.js";

// app/views/markdown.js
import { DOMPurify, hljs, MarkdownIt } from "../vendor/prose.js";
import { html as html2, useLayoutEffect, useRef } from "../vendor/ui.js";
var LONGEST_MARKDOWN = 1e5;
var LONGEST_HIGHLIGHT = 1e4;
var WEB_ADDRESS = /^(https?:\/\/|mailto:)/i;
var parser = new MarkdownIt({ html: false, linkify: true, breaks: true, highlight });
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
parser.renderer.rules.image = (tokens, index) => {
  const { escapeHtml } = parser.utils;
  const image = tokens[index];
  const words = escapeHtml(`[Image${image.content && `: ${image.content}`}]`);
  return `<a href="${escapeHtml(image.attrGet("src"))}">${words}</a>`;
};
parser.core.ruler.push("align", ({ tokens }) => {
  for (const token of tokens.filter((each) => each.attrGet("style"))) {
    token.attrs = [["class", token.attrGet("style").replace("text-align:", "align-")]];
  }
});
var ALLOWED = {
  ALLOWED_TAGS: "a blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul".split(" "),
  ALLOWED_ATTR: ["class", "href", "start"],
  RETURN_DOM_FRAGMENT: true
};
DOMPurify.addHook("afterSanitizeAttributes", (node) => {
  if (node.matches("pre, table")) node.tabIndex = 0;
  if (node.matches("h1, h2, h3, h4, h5, h6")) node.setAttribute("aria-level", "2");
  if (!node.matches("a[href]")) return;
  node.title = node.getAttribute("href");
  if (WEB_ADDRESS.test(node.title)) Object.assign(node, { target: "_blank", rel: "noreferrer" });
  else node.removeAttribute("href");
});
function highlight(code, language) {
  const isWanted = code.length <= LONGEST_HIGHLIGHT && hljs.getLanguage(language);
  return isWanted ? hljs.highlight(code, { language }).value : "";
}
function Markdown({ text }) {
  return text.length > LONGEST_MARKDOWN ? html2`<div class="prose verbatim">${text}</div>` : html2`<${Rendered} text=${text} />`;
}
function Rendered({ text }) {
  const box = useRef();
  useLayoutEffect(() => {
    box.current.replaceChildren(DOMPurify.sanitize(parser.render(text), ALLOWED));
  }, [text]);
  return html2`<div class="prose" dir="auto" ref=${box} />`;
}

// app/views/items.js
var LONGEST_SUMMARY = 300;
var MOST_COLOURED_LINES = 5e3;
function Message({ speaker, text, at, children }) {
  return html3`<article class="message ${speaker === "You" ? "own" : ""}">
    <header><b>${speaker}</b><${Time} at=${at} /></header>
    <${Markdown} text=${text} />
    ${children}
  </article>`;
}
function Item({ item }) {
  const { type, text = "", timestamp, raw = {} } = item;
  const cut = item.truncated && html3`<p class="quiet">The rest is too long to show.</p>`;
  if (type === "userMessage" || type === "agentMessage") {
    const speaker = type === "userMessage" ? "You" : "Codex";
    return html3`<${Message} speaker=${speaker} text=${text} at=${timestamp}>${cut}<//>`;
  }
  if (type === "reasoning") {
    return text && html3`<${Fold} verb="Reasoning"><${Markdown} text=${text} />${cut}<//>`;
  }
  if (type === "other") {
    const body = text && html3`<${Markdown} text=${text} />`;
    return html3`<${Fold} verb=${inWords(raw.type)}>${body || html3`<${Record} raw=${raw} />`}<//>`;
  }
  return html3`<${Tool} raw=${raw} output=${type === "toolResult" ? text : ""}>${cut}<//>`;
}
function Tool({ raw, output, children }) {
  const changes = Array.isArray(raw.changes) ? raw.changes : null;
  const asked = [raw.command, raw.query, raw.tool, raw.name, raw.path].find(isText) ?? "";
  const paths2 = changes?.map((change) => change?.path).join(", ");
  const verbs = { commandExecution: "Command", fileChange: "Edit", webSearch: "Search" };
  const verb = Object.hasOwn(verbs, raw.type) ? verbs[raw.type] : "Tool";
  const body = changes ? html3`<${Changes} changes=${changes} />` : html3`
      ${asked && html3`<${Code} text=${spelledOut(asked)} />`}
      ${raw.arguments && html3`<${Record} raw=${raw.arguments} />`}
      ${output ? html3`<${Code} text=${output} />` : html3`<p class="quiet">No output.</p>`}`;
  return html3`<${Fold} verb=${verb} subject=${paths2 ?? asked} outcome=${outcomeOf(raw)}>
    ${body}${children}
  <//>`;
}
function outcomeOf({ status, exitCode }) {
  if (Number.isInteger(exitCode) && exitCode) return `exit ${exitCode}`;
  return isText(status) && status !== "completed" ? inWords(status).toLowerCase() : "";
}
function Fold({ verb, subject = "", outcome, children }) {
  const isOpen = useSignal(false);
  return html3`<details class="fold" onToggle=${(event) => isOpen.value = event.target.open}>
    <summary>
      <${Icon} name="chevron" />
      <span>${verb}</span>
      <code>${spelledOut(subject.slice(0, LONGEST_SUMMARY))}</code>
      ${outcome && html3`<span class="tag">${outcome}</span>`}
    </summary>
    ${isOpen.value && html3`<div>${children}</div>`}
  </details>`;
}
function Code({ text }) {
  return html3`<pre tabindex="0">${text}</pre>`;
}
function Record({ raw }) {
  return html3`<${Code} text=${JSON.stringify(raw, null, 2)} />`;
}
function Changes({ changes }) {
  return changes.map((change) => html3`<${Change} ...${change} />`);
}
function Change({ path, kind, movePath, diff }) {
  const lines = String(diff ?? "").replace(/\r?\n$/, "").split(/\r?\n/).map(spelledOut);
  const sign = { add: "+", delete: "-" }[kind?.type] ?? "";
  const fate = { add: "New", delete: "Deleted" }[kind?.type ?? kind];
  const tones = { "+": "added", "-": "removed", "@": "quiet" };
  const line = (text) => html3`<span class=${tones[(sign + text)[0]]}>${sign}${text}${"\n"}</span>`;
  const destination = movePath ?? kind?.move_path;
  const moved = destination ? ` \u2192 ${destination}` : "";
  return html3`<figure class="change">
    <figcaption>
      <code>${spelledOut(`${path}${moved}`)}</code>
      ${fate && html3`<span class="quiet">${fate}, ${counted(lines.length, "line")}</span>`}
    </figcaption>
    <pre tabindex="0">${lines.length > MOST_COLOURED_LINES ? lines.join("\n") : lines.map(line)}</pre>
  </figure>`;
}
function isText(value) {
  return typeof value === "string" && value;
}
function inWords(name = "event") {
  const words = String(name).replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return words.charAt(0).toUpperCase() + words.slice(1);
}

// app/views/requests.js
import { html as html4, useId } from "../vendor/ui.js";
var ASKS = { command: "Run this command?", fileChange: "Make these changes?" };
function Request({ pending }) {
  return html4`<${pending.request ? Approval : Questions} ...${pending} />`;
}
function Approval({ id, request, expiresAtMs }) {
  const { kind, title, description, command, cwd, reason, detail, changes } = request;
  const action = useAction((decision) => decide(id, decision));
  const why = reason ?? (command || changes?.length ? null : description);
  return html4`<section class="request" aria-label="Approval">
    <h2><${Icon} name="warning" />${ASKS[kind] ?? title}</h2>
    ${why && html4`<p>${spelledOut(why)}</p>`}
    ${command && html4`<${Code} text=${spelledOut(command)} />`}
    ${changes && html4`<${Changes} changes=${changes} />`}
    ${detail && html4`<${Code} text=${spelledOut(detail)} />`}
    ${cwd && html4`<p class="quiet">In <code>${spelledOut(cwd)}</code></p>`}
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
  return html4`<form class="request" aria-label="Question" onSubmit=${submit}>
    <h2><${Icon} name="chat" />Codex asks</h2>
    ${questions.map((question, n) => html4`<${Question} number=${n} ...${question} />`)}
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
  return html4`<fieldset>
    <legend>${header && html4`<b>${header}:</b> `}${question}</legend>
    ${options.map(({ label, description }) => html4`<label>
      <input type="radio" name="choice${number}" value=${label} required=${!isOpen} />
      <span>${label} <span class="quiet">${description}</span></span>
    </label>`)}
    ${isOpen && html4`<label for=${id} class="quiet">${options.length ? "Or in your own words" : "Your answer"}</label>
      <input id=${id} name="text${number}" type=${isSecret ? "password" : "text"} autocomplete="off"
        required=${!options.length} />`}
  </fieldset>`;
}
function Deadline({ at }) {
  const time = new Date(at).toLocaleTimeString(void 0, { timeStyle: "short" });
  return html4`<p class="quiet">Declined at ${time} if nobody answers.</p>`;
}

// app/views/scroller.js
import { Component, createRef, html as html5, signal as signal2, useLayoutEffect as useLayoutEffect2, useRef as useRef2 } from "../vendor/ui.js";
var AT_END_PX = 40;
var NEAR_TOP_PX = 1500;
var Scroller = class extends Component {
  #box = createRef();
  #isAtEnd = signal2(true);
  #top = 0;
  #resizing = new ResizeObserver(() => this.#follow());
  componentDidMount() {
    const box = this.#box.current;
    this.#resizing.observe(box);
    this.#resizing.observe(box.firstElementChild);
    this.#follow();
  }
  componentWillUnmount() {
    this.#resizing.disconnect();
  }
  getSnapshotBeforeUpdate() {
    const anchor = this.#box.current.querySelector(".block");
    return { anchor, top: anchor?.getBoundingClientRect().top };
  }
  componentDidUpdate(_props, _state, { anchor, top }) {
    const shift = anchor?.isConnected ? anchor.getBoundingClientRect().top - top : 0;
    if (Math.abs(shift) >= 1) this.#box.current.scrollTop += shift;
    this.#follow();
  }
  toEnd = () => {
    this.#isAtEnd.value = true;
    this.#follow();
  };
  #follow() {
    const box = this.#box.current;
    if (box.scrollTop < this.#top) this.#onScroll();
    if (this.#isAtEnd.peek()) box.scrollTop = box.scrollHeight;
    this.#onScroll();
  }
  #onScroll = () => {
    if (!this.#box.current) return;
    const { scrollTop, scrollHeight, clientHeight } = this.#box.current;
    if (scrollHeight - scrollTop - clientHeight < AT_END_PX) this.#isAtEnd.value = true;
    else if (scrollTop < this.#top) this.#isAtEnd.value = false;
    this.#top = scrollTop;
    if (scrollTop < NEAR_TOP_PX) this.props.onNearTop?.();
  };
  // What the reader unfolds must stay in view, even at the end.
  #onClick = (event) => {
    if (event.target.closest("summary")) this.#isAtEnd.value = false;
  };
  render({ label, children }) {
    return html5`<div class="conversation">
      <div class="scroll" role="region" aria-label=${label} tabindex="0" data-autofocus
        ref=${this.#box} onScroll=${this.#onScroll} onClick=${this.#onClick}>
        <div class="column">${children}</div>
      </div>
      <${Latest} isAtEnd=${this.#isAtEnd} onClick=${this.toEnd} />
    </div>`;
  }
};
function Latest({ isAtEnd, onClick }) {
  if (isAtEnd.value) return null;
  return html5`<button class="latest" onClick=${onClick}><${Icon} name="down" />Latest</button>`;
}
function Block({ children }) {
  const box = useRef2();
  useLayoutEffect2(() => {
    const { style, offsetHeight } = box.current;
    style.containIntrinsicHeight = `auto ${box.current.getBoundingClientRect().height}px`;
    if (offsetHeight) style.contentVisibility = "auto";
  }, []);
  return html5`<div class="block" ref=${box}>${children}</div>`;
}

// app/views/chat.js
var PACE_MS = 50;
var PHASES = { preparing_context: "Preparing", starting_model: "Waiting for the model" };
var LOCK = "A branch keeps the model that Codex chose for its source. It cannot be changed here.";
function ChatView({ sessionKey }) {
  const chat = useMemo(() => new Chat(sessionKey), []);
  const scroller = useRef3();
  useEffect(() => chat.follow(), []);
  const session = chat.session.value;
  const error = chat.history.error.value ?? chat.older.error.value;
  const pending = waiting.value.filter((each) => each.sessionKey === sessionKey);
  const groups = exchanges(chat.messages.value);
  const lastCopied = groups.findLast((group) => group[0].mirrored);
  const runId = chat.runId.value;
  const isRunning = ([asked, reply]) => !reply && (asked.status === "running" || asked.status === "queued" && asked.runId === runId);
  const hasOlder = chat.hasOlder.value;
  const more = () => hasOlder && !error && !chat.older.loading.value && chat.older.reload();
  const title = session?.label ?? "Chat";
  useTitle(title);
  useLayoutEffect3(() => {
    if (document.activeElement.matches(".scroll")) document.querySelector("textarea")?.focus();
  }, [Boolean(session)]);
  return html6`
    <header class="bar subject">
      <a class="button plain" href=${paths.sessions} aria-label="All sessions"><${Icon} name="back" /></a>
      <div>
        <h1 title=${title}><bdi>${title}</bdi></h1>
        <ul class="facts">${session && html6`<${Facts} ...${session} />`}</ul>
      </div>
    </header>
    <${Scroller} label="Chat" ref=${scroller} onNearTop=${more}>
      <${Problem} error=${error} />
      ${!session && !error && html6`<${Loading} label="Loading the chat" />`}
      ${hasOlder && html6`<p class="edge">Loading earlier messages…</p>`}
      <div>
        ${groups.map((group) => html6`<div class="block" key=${group[0].id}>
          ${group.map((message) => html6`<${Stored} key=${message.id} chat=${chat} message=${message} />`)}
          ${isRunning(group) ? html6`<${Reply} chat=${chat} isWaiting=${pending.length > 0} />` : group[0].status && html6`<${Outcome} chat=${chat} message=${group[0]} />`}
          ${group === lastCopied && html6`<p class="edge fork">
            <${Icon} name="branch" />The branch starts here. The original stays as it is.
          </p>`}
        </div>`)}
      </div>
    <//>
    <footer class="dock">
      <div class="requests" aria-live="polite">
        ${pending.length > 0 && html6`<${Request} key=${pending[0].id} pending=${pending[0]} />`}
        ${pending.length > 1 && html6`<p class="quiet">${pending.length - 1} more after this one.</p>`}
      </div>
      ${session && html6`<${Composer} chat=${chat} session=${session} isRunning=${session.hasActiveRun}
        onSent=${() => scroller.current?.toEnd()} />`}
    </footer>`;
}
function Facts({ model, modelProvider, modelSelectionLocked: isLocked, cwd, source, permissions }) {
  const chosen = model && [model, modelProvider].filter(Boolean).join(" \xB7 ");
  return html6`
    <li title=${isLocked && LOCK}>
      ${isLocked && html6`<${Icon} name="lock" />`}
      <bdi>${isLocked ? chosen ? `Locked to ${chosen}` : "Model locked: Codex picks it on the first turn" : chosen || "Codex's default model"}</bdi>
    </li>
    ${cwd && html6`<li title=${cwd}><${Icon} name="folder" /><bdi>${projectOf({ cwd })}</bdi></li>`}
    ${source && html6`<li>
      <${Icon} name="branch" /><a href=${paths.session(source.hostId, source.threadId)}>Original session</a>
    </li>`}
    ${permissions === "yolo" && html6`<li class="status warning">Runs without asking</li>`}`;
}
var Stored = memo(({ message }) => html6`<${Message}
  speaker=${message.role === "user" ? "You" : "Codex"} text=${textOf(message)} at=${message.timestamp} />`);
function Reply({ chat, isWaiting }) {
  const { text, phase, detail } = usePaced(chat.run) ?? {};
  const doing = isWaiting ? "Waiting for you" : PHASES[phase] ?? "Working";
  return html6`
    ${text && html6`<${Message} speaker="Codex" text=${text} />`}
    <p class="activity" role="status">
      <span class="status ${isWaiting ? "warning" : "ok busy"}">${doing}</span>
      ${detail && !isWaiting && html6`<code>${spelledOut(detail)}</code>`}
    </p>`;
}
function usePaced(source) {
  const paced = useSignal2(source.peek());
  useEffect(() => {
    const timer = setInterval(() => paced.value = source.peek() ?? paced.peek(), PACE_MS);
    return () => clearInterval(timer);
  }, []);
  return paced.value;
}
function Outcome({ chat, message }) {
  const retry = useAction(() => chat.retry(message));
  const words = { queued: "Queued", aborted: "Stopped" }[message.status];
  if (words) return html6`<p class="activity"><span class="status idle">${words}</span></p>`;
  if (message.status !== "error") return null;
  return html6`<${Problem} error=${retry.error ?? { message: message.errorMessage }}>
    ${message.retryable && html6`<button aria-busy=${retry.busy} onClick=${retry.run}>Try again</button>`}
  <//>`;
}

// app/views/health.js
import { html as html8, useEffect as useEffect2 } from "../vendor/ui.js";

// app/views/nodes.js
import { html as html7 } from "../vendor/ui.js";
var COMMANDS = /* @__PURE__ */ new Map([
  ["codex.appServer.threads.list.v1", "List its Codex sessions"],
  ["codex.appServer.thread.turns.list.v1", "Read its transcripts"]
]);
function PendingNodes() {
  const pending = nodes.data.value?.pending ?? [];
  return pending.map((request) => html7`<${Pending} key=${request.requestId} request=${request} />`);
}
function Pending({ request }) {
  const { step, deviceId, nodeId, displayName, platform, remoteIp, commands = [] } = request;
  const action = useAction((verdict) => settle(request, verdict));
  const name = spelledOut(displayName || "A node");
  const isDevice = step === "device";
  return html7`<section class="request" aria-label="Request from ${name}">
    <h2>
      <${Icon} name="warning" />
      <span><bdi>${name}</bdi> ${isDevice ? "asks to pair" : "offers these commands"}</span>
      <span class="tag">Step ${isDevice ? 1 : 2} of 2</span>
    </h2>
    ${isDevice ? html7`<p>Any machine can give itself a name. Check that this id is the one that the node printed.</p>` : html7`<ul>${commands.map((command) => html7`<li>
          ${COMMANDS.get(command)} <code class="quiet">${spelledOut(command)}</code>
        </li>`)}</ul>`}
    <p><code>${deviceId ?? nodeId}</code></p>
    <${Problem} error=${action.error} />
    <div class="buttons">
      <p class="quiet"><bdi>${[platform, remoteIp].filter(Boolean).join(" \xB7 ")}</bdi></p>
      <${Decision} action=${action} value="reject">Reject<//>
      <${Decision} action=${action} value="approve" class="primary">
        ${isDevice ? "Approve device" : "Approve commands"}
      <//>
    </div>
  </section>`;
}
function PairedNodes() {
  const paired = nodes.data.value?.paired ?? [];
  return html7`<section>
    <h2>Nodes</h2>
    <${Problem} error=${nodes.error.value} />
    ${paired.length ? html7`<dl class="sheet">${paired.map((node) => html7`<div key=${node.nodeId}>
          <dt><bdi>${node.displayName}</bdi></dt>
          <dd><${Status} ...${stateOf(node)} /> <code class="quiet">${node.nodeId.slice(0, 12)}</code></dd>
        </div>`)}</dl>` : html7`<p class="quiet">
          None yet. Run <code>codex-doctor node</code> on another machine, and its request appears here.
        </p>`}
  </section>`;
}
function stateOf({ connected, approvalState, commands }) {
  if (approvalState !== "approved") return { label: "Commands not approved", tone: "warning" };
  if (!connected) return { label: "Offline", tone: "error" };
  return commands.length ? { label: "Connected", tone: "ok" } : { label: "Connected, with its catalog off", tone: "idle" };
}

// app/views/health.js
var STATES = { ok: "Passed", info: "Note", warning: "Warning", error: "Error", skipped: "Skipped" };
var SWITCHES = { pluginActive: "Codex plugin", catalog: "Session catalog", tools: "Agent tools" };
var POLICIES = {
  allowRawTranscripts: "Agents read transcripts",
  allowWriteControls: "Agents steer sessions"
};
var CONNECTIONS = { supervision: "Supervision", harness: "Ordinary chats" };
var health = new Remote(() => call("doctor.health"));
function Health() {
  useTitle("Health");
  useEffect2(() => {
    if (online.value) health.reload();
  }, [online.value]);
  const [report, isChecking] = [health.data.value, health.loading.value];
  return html8`
    <header class="bar">
      <h1>Health</h1>
      <p class="quiet checked">${report && html8`Checked <${Time} at=${report.ts} />`}</p>
      <button disabled=${!online.value} aria-busy=${isChecking} onClick=${health.reload}>
        ${isChecking ? "Checking\u2026" : "Check again"}
      </button>
    </header>
    <div class="scroll" role="region" aria-label="Report" tabindex="0" data-autofocus>
      <div class="column health">
        <${PendingNodes} />
        <${Problem} error=${health.error.value} />
        ${!report && !health.error.value && html8`<${Loading} label="Examining" />`}
        ${report && html8`<${Checks} checks=${report.checks} />`}
        ${report && html8`<section>
          <h2>Settings in effect</h2>
          ${report.settings ? html8`<${Settings} settings=${report.settings} />` : html8`<p class="quiet">None, until the config is fixed. The gateway never falls back to defaults.</p>`}
        </section>`}
        <${PairedNodes} />
      </div>
    </div>`;
}
function Checks({ checks }) {
  const findings = checks.flatMap((check) => check.findings);
  const tally = ["error", "warning"].map((severity) => [findings.filter((each) => each.severity === severity).length, severity]).filter(([count]) => count).map(([count, severity]) => counted(count, severity));
  return html8`<section>
    <h2>Examination <span class="quiet">${tally.join(", ") || "Nothing needs attention"}</span></h2>
    <dl class="sheet">${checks.map(({ title, status, summary, findings: findings2 }) => html8`<div>
      <dt><${Icon} name=${status} label=${STATES[status]} />${title}</dt>
      <dd>${summary}${findings2.map((finding) => html8`<${Finding} ...${finding} />`)}</dd>
    </div>`)}</dl>
  </section>`;
}
function Finding({ checkId, severity, message, fixHint, source, line }) {
  return html8`<div class="finding ${severity}">
    <p><b>${STATES[severity]}.</b> ${message}</p>
    ${fixHint && html8`<p>${fixHint}</p>`}
    <p class="quiet"><code>${checkId}</code> <code>${[source, line].filter(Boolean).join(":")}</code></p>
  </div>`;
}
function Settings({ settings }) {
  const row = (label, value, note) => html8`<div>
    <dt>${label}</dt>
    <dd>${value} <span class="quiet">${note}</span></dd>
  </div>`;
  const state = (name) => html8`<${Status} label=${settings[name] ? "On" : "Off"} tone=${settings[name] ? "ok" : "idle"} />`;
  const policy = (label, value, fallback) => row(label, value ?? fallback, !value && "by default");
  const { decidedBy, endpoints } = settings;
  return html8`<dl class="sheet">
    ${Object.entries(SWITCHES).map(([name, label]) => row(label, state(name), decidedBy[name].reason))}
    ${Object.entries(POLICIES).map(([name, label]) => row(label, state(name)))}
    ${Object.entries(CONNECTIONS).map(([name, label]) => row(label, ...connection(settings[name])))}
    ${settings.tools && endpoints.error && row("Endpoints", ...connection(endpoints))}
    ${settings.tools && endpoints.map?.((each) => row(`Endpoint ${each.id}`, ...connection(each)))}
    ${policy("Approvals in chats", settings.approvalPolicy, "on-request")}
    ${policy("Sandbox in chats", settings.sandbox, "workspace-write")}
  </dl>`;
}
function connection({ error, transport, homeScope, codexHome, url }) {
  if (error) return [html8`<${Status} label="Rejected" tone="error" />`, error];
  const place = transport === "stdio" ? codexHome : url;
  return [`${transport}${homeScope ? `, ${homeScope} home` : ""}`, place && html8`<code>${place}</code>`];
}

// app/views/session.js
import { html as html10, useEffect as useEffect3, useMemo as useMemo2, useSignal as useSignal4 } from "../vendor/ui.js";

// app/state/transcript.js
import { batch as batch2, signal as signal3 } from "../vendor/ui.js";
var PAGE_ITEMS = 50;
var Transcript = class {
  /** Each is `{key, items}`, oldest first. Null until the first has come. */
  pages = signal3(null);
  /** Leads to older items, if there are any. */
  cursor = signal3(null);
  loading = signal3(false);
  error = signal3(null);
  #locator;
  #keys = 0;
  // The session changed during a read, whose answer may be older than the change.
  #isBehind = false;
  constructor(hostId, threadId) {
    this.#locator = locator(hostId, threadId);
  }
  older() {
    return this.#load(async () => {
      const { items, nextCursor } = await this.#read(this.cursor.value);
      batch2(() => {
        this.pages.value = [this.#page(items), ...this.pages.value ?? []];
        this.cursor.value = nextCursor;
      });
    });
  }
  /** Take in what the session has gained since it was opened. */
  newer() {
    this.#isBehind = this.loading.peek();
    if (!this.pages.value) return this.older();
    return this.#load(async () => {
      const known = new Set(this.pages.value.flatMap((page) => page.items.map(keyOf)));
      let { items, nextCursor } = await this.#read();
      while (nextCursor && !items.some((item) => known.has(keyOf(item)))) {
        const before = await this.#read(nextCursor);
        [items, nextCursor] = [[...before.items, ...items], before.nextCursor];
      }
      const fresh = new Map(items.map((item) => [keyOf(item), item]));
      const update = (page) => page.items.some((item) => fresh.has(keyOf(item))) ? { ...page, items: page.items.map((item) => fresh.get(keyOf(item)) ?? item) } : page;
      const added = items.slice(items.findLastIndex((item) => known.has(keyOf(item))) + 1);
      const tail = added.length ? [this.#page(added)] : [];
      this.pages.value = [...this.pages.value.map(update), ...tail];
    });
  }
  async #load(work) {
    if (this.loading.value) return;
    this.loading.value = true;
    try {
      await work();
      this.error.value = null;
    } catch (error) {
      this.error.value = error;
    }
    this.loading.value = false;
    if (this.#isBehind) this.newer();
  }
  async #read(cursor) {
    const params = { ...this.#locator, limit: PAGE_ITEMS, cursor: cursor ?? void 0 };
    const { items, nextCursor = null } = await call("sessions.catalog.read", params);
    return { items: items.reverse(), nextCursor };
  }
  #page(items) {
    return { key: ++this.#keys, items };
  }
};
function keyOf(item) {
  return `${item.turnId} ${item.id}`;
}

// app/views/archive.js
import { html as html9, useLayoutEffect as useLayoutEffect4, useRef as useRef4, useSignal as useSignal3 } from "../vendor/ui.js";
function ArchiveDialog({ hostId, row, onClose }) {
  const dialog = useRef4();
  const isConfirmed = useSignal3(false);
  const action = useAction(async () => {
    await archive(hostId, row.threadId);
    announce(`Archived \u201C${row.name}\u201D`);
    go(paths.sessions);
  });
  useLayoutEffect4(() => dialog.current.showModal(), []);
  return html9`<dialog ref=${dialog} aria-labelledby="archive-title" onClose=${onClose}>
    <h2 id="archive-title">Archive this session?</h2>
    <p class="subject"><bdi>${row.name}</bdi></p>
    <p>
      It leaves this list and Codex's own, together with its sub-agents. Nothing is deleted, and
      Codex can restore it.
    </p>
    <p>We check its status first, but two things are out of our sight:</p>
    <ul>
      <li>A Codex client that we do not know of may be using it now.</li>
      <li>Any client could start a turn between our check and the archive.</li>
    </ul>
    <label class="confirm">
      <input type="checkbox" onChange=${(event) => isConfirmed.value = event.target.checked} />
      No other program is using this session
    </label>
    <${Problem} error=${action.error} />
    <div class="buttons">
      <button onClick=${() => dialog.current.close()}>Cancel</button>
      <button class="danger" disabled=${!isConfirmed.value} aria-busy=${action.busy}
        onClick=${action.run}>Archive</button>
    </div>
  </dialog>`;
}

// app/views/session.js
function Session({ hostId, threadId }) {
  const found = useSession(hostId, threadId);
  const transcript = useMemo2(() => new Transcript(hostId, threadId), []);
  const row = found?.row;
  const title = row?.name ?? (found === null ? "Unlisted session" : "Session");
  useTitle(title);
  useEffect3(() => {
    if (online.value) transcript.newer();
  }, [online.value, row?.updatedAt, row?.status]);
  return html10`
    <header class="bar subject">
      <a class="button plain" href=${paths.sessions} aria-label="All sessions"><${Icon} name="back" /></a>
      <div>
        <h1 title=${title}><bdi>${title}</bdi></h1>
        ${found ? html10`<${Facts2} ...${found} />` : html10`<ul class="facts" />`}
      </div>
    </header>
    <${Pages} transcript=${transcript} />
    <footer class="actions">
      ${found && html10`<${Actions} ...${found} />`}
      ${found === null && html10`<p class="quiet">
        This session is not in the catalog now, so it can be neither continued nor archived.
      </p>`}
    </footer>`;
}
function useSession(hostId, threadId) {
  const loaded = loadedSession(hostId, threadId);
  const sought = useSignal4(void 0);
  const isMissing = !loaded && everything.settled.value;
  useEffect3(() => {
    if (!isMissing) return;
    const listing = new Listing();
    const seek = async () => sought.value = await listing.find(hostId, threadId).catch(() => null);
    const stop = keepFresh(seek);
    return () => {
      stop();
      listing.close();
    };
  }, [isMissing]);
  return loaded ?? sought.value;
}
function Facts2({ host, row }) {
  return html10`<ul class="facts">
    <li><${Status} ...${statusOf(row)} /></li>
    ${row.cwd && html10`<li title=${row.cwd}><${Icon} name="folder" /><bdi>${projectOf(row)}</bdi></li>`}
    ${row.gitBranch && html10`<li><${Icon} name="branch" /><bdi>${row.gitBranch}</bdi></li>`}
    <li><bdi>${[sourceOf(row), host.label].filter(Boolean).join(" on ")}</bdi></li>
  </ul>`;
}
function Pages({ transcript }) {
  const [pages, error] = [transcript.pages.value, transcript.error.value];
  const hasOlder = Boolean(transcript.cursor.value);
  const isLoading = transcript.loading.value;
  const isEmpty = pages && !hasOlder && pages.every((page) => !page.items.length);
  const retry = () => hasOlder ? transcript.older() : transcript.newer();
  const more = () => hasOlder && !error && transcript.older();
  return html10`<${Scroller} label="Transcript" onNearTop=${more}>
    <${Problem} error=${online.value && error}>
      <button aria-busy=${isLoading} onClick=${retry}>Try again</button>
    <//>
    ${!pages && !error && html10`<${Loading} label="Loading the transcript" />`}
    ${isEmpty && html10`<${Empty} title="Nothing to read"><p>Codex has no messages for this session.</p><//>`}
    ${pages && !isEmpty && !error && html10`<p class="edge">
      ${hasOlder ? "Loading earlier messages\u2026" : "Start of the session"}
    </p>`}
    <div>${pages?.map((page) => html10`<${Page} key=${page.key} items=${page.items} />`)}</div>
  <//>`;
}
var Page = memo(({ items }) => html10`<${Block}>
  ${items.map((item) => html10`<${Item} key=${keyOf(item)} item=${item} />`)}
<//>`);
function Actions({ host, row }) {
  const isArchiving = useSignal4(false);
  const proceed = useAction(async () => go(paths.chat(await branch(host.hostId, row.threadId))));
  const offline = online.value ? null : "The gateway is not connected.";
  const noBranch = offline ?? whyNotContinue(host, row);
  const noArchive = offline ?? whyNotArchive(host, row);
  const promise = row.sessionKey ? "This session has a branch. The chat there leaves the original as it is." : "Continuing makes a branch: a new chat that starts from these messages. The original stays as it is.";
  return html10`
    <${Problem} error=${proceed.error} />
    <div class="reasons">
      <p id="about-continue">${noBranch ? html10`<b>Cannot continue.</b> ${noBranch}` : promise}</p>
      ${noArchive && html10`<p id="about-archive"><b>Cannot archive.</b> ${noArchive}</p>`}
    </div>
    <div class="buttons">
      <button aria-disabled=${Boolean(noArchive)} aria-describedby=${noArchive && "about-archive"}
        onClick=${() => isArchiving.value = !noArchive}>
        <${Icon} name="archive" />Archive…
      </button>
      <button class="primary" aria-disabled=${Boolean(noBranch)} aria-describedby="about-continue"
        aria-busy=${proceed.busy} onClick=${() => noBranch || proceed.run()}>
        <${Icon} name=${row.sessionKey ? "chat" : "branch"} />
        ${row.sessionKey ? "Open its chat" : "Continue in a branch"}
      </button>
    </div>
    ${isArchiving.value && html10`<${ArchiveDialog} hostId=${host.hostId} row=${row}
      onClose=${() => isArchiving.value = false} />`}`;
}
export {
  ChatView,
  Health,
  Session
};
