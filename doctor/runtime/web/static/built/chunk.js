/* Made by `make page`, from the files in SOURCES.txt. */

// app/gateway/link.js
import { computed, signal } from "../vendor/ui.js";

// app/gateway/socket.js
var PROTOCOL = 4;
var HANDSHAKE_MS = 1e4;
var Refusal = class extends Error {
  constructor({ message, details = {}, retryable = false }) {
    super(message);
    this.reason = details.reason ?? details.code;
    this.hint = details.hint;
    this.retryable = retryable;
  }
};
var Disconnected = class extends Error {
  constructor() {
    super("The gateway is not connected.");
  }
};
var Socket = class {
  #socket = new WebSocket(`${location.origin.replace("http", "ws")}/`);
  #waiting = /* @__PURE__ */ new Map();
  #lastId = 0;
  #patience = HANDSHAKE_MS;
  #watchdog;
  #challenge = Promise.withResolvers();
  #end = Promise.withResolvers();
  closed = this.#end.promise;
  constructor(onEvent) {
    this.#socket.onclose = () => this.close();
    this.#socket.onmessage = ({ data }) => {
      this.#watch();
      const frame = JSON.parse(data);
      if (frame.type === "res") this.#answer(frame);
      else if (frame.event === "connect.challenge") this.#challenge.resolve();
      else onEvent(frame.event, frame.payload);
    };
    this.#watch();
  }
  async handshake(token) {
    await this.#challenge.promise;
    const hello = await this.call("connect", {
      minProtocol: PROTOCOL,
      maxProtocol: PROTOCOL,
      role: "operator",
      scopes: ["operator.admin"],
      client: { id: "codex-doctor-page", mode: "ui", version: "1", platform: "web" },
      auth: { token }
    });
    this.#patience = hello.policy.tickIntervalMs * 2.5;
    this.#watch();
    return hello;
  }
  call(method, params) {
    if (this.#socket.readyState !== WebSocket.OPEN) return Promise.reject(new Disconnected());
    const id = String(++this.#lastId);
    this.#socket.send(JSON.stringify({ type: "req", id, method, params }));
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }
  close() {
    clearTimeout(this.#watchdog);
    this.#socket.close();
    for (const { reject } of [this.#challenge, ...this.#waiting.values()]) {
      reject(new Disconnected());
    }
    this.#waiting.clear();
    this.#end.resolve();
  }
  #answer({ id, ok, payload, error }) {
    const request = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (ok) request?.resolve(payload);
    else request?.reject(new Refusal(error));
  }
  // After a laptop's sleep a dead socket can look open for minutes. Missing ticks give it away.
  #watch() {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.close(), this.#patience);
  }
};

// app/gateway/link.js
var PASS_KEY = "codex-doctor.pass";
var RENEW_MS = 60 * 60 * 1e3;
var LONGEST_PAUSE_MS = 1e4;
var link = signal({ phase: "connecting" });
var online = computed(() => link.value.phase === "online");
var events = new EventTarget();
var socket = null;
var retry = null;
var timer;
function call(method, params = {}) {
  return online.peek() ? socket.call(method, params) : Promise.reject(new Disconnected());
}
function on(name, handle) {
  const listener = (event) => handle(event.detail);
  events.addEventListener(name, listener);
  return () => events.removeEventListener(name, listener);
}
function start() {
  addEventListener("hashchange", () => {
    const pass2 = takePassFromAddress();
    if (pass2 && !online.peek()) connect(pass2, "link");
  });
  addEventListener("storage", ({ key, newValue }) => {
    if (key === PASS_KEY && !newValue) signOut();
  });
  addEventListener("online", reconnectNow);
  addEventListener("focus", reconnectNow);
  const pass = takePassFromAddress();
  if (pass) connect(pass, "link");
  else resume();
}
function signIn(token) {
  return connect(token, "form");
}
function signOut() {
  localStorage.removeItem(PASS_KEY);
  location.replace("/");
}
function reconnectNow() {
  retry?.();
}
function takePassFromAddress() {
  const found = location.hash.match(/^#(?:pass|token)=(.*)/);
  if (found) history.replaceState(null, "", "/");
  return found?.[1];
}
function resume(problem) {
  const pass = localStorage.getItem(PASS_KEY);
  if (pass) connect(pass, "browser");
  else link.value = { phase: "signed-out", problem };
}
async function connect(secret, origin, failures = 0) {
  clearTimeout(timer);
  retry = null;
  socket?.close();
  const own = new Socket((name, detail) => events.dispatchEvent(new CustomEvent(name, { detail })));
  socket = own;
  try {
    const hello = await own.handshake(secret);
    await renewPass();
    link.value = { phase: "online", version: hello.server.version };
  } catch (error) {
    own.close();
    if (socket !== own) return;
    const isFinal = origin === "form" || error instanceof Refusal && !error.retryable;
    if (isFinal) turnedAway(error, secret, origin);
    else retryLater(() => connect(secret, origin, failures + 1), failures + 1);
    return;
  }
  const renewing = setInterval(() => renewPass().catch(() => own.close()), RENEW_MS);
  own.closed.then(() => {
    clearInterval(renewing);
    if (socket === own) retryLater(resume, 0);
  });
}
async function renewPass() {
  localStorage.setItem(PASS_KEY, (await socket.call("page.pass", {})).pass);
}
function retryLater(attempt, failures) {
  link.value = { phase: "reconnecting" };
  retry = attempt;
  timer = setTimeout(reconnectNow, Math.min(250 * 2 ** failures, LONGEST_PAUSE_MS));
}
function turnedAway(error, secret, origin) {
  if (localStorage.getItem(PASS_KEY) === secret) localStorage.removeItem(PASS_KEY);
  const expired = {
    link: "That link has expired, or is for another gateway.",
    browser: "Your sign-in has expired."
  };
  const problem = error.reason === "AUTH_TOKEN_MISMATCH" && expired[origin] || error.message;
  if (origin === "link") resume(problem);
  else link.value = { phase: "signed-out", problem };
}

// app/state/catalog.js
import { computed as computed2, signal as signal4 } from "../vendor/ui.js";

// app/state/listing.js
import { signal as signal3 } from "../vendor/ui.js";

// app/state/refresh.js
import { effect, signal as signal2, untracked } from "../vendor/ui.js";
var CALM_MS = 2e4;
var EAGER_MS = 5e3;
var EAGER_FOR_MS = 3e4;
var BURST_MS = 100;
var now = signal2(Date.now());
var jobs = /* @__PURE__ */ new Set();
var changedAt = -Infinity;
var timer2;
var dueAt = Infinity;
function keepFresh(job) {
  jobs.add(job);
  if (online.peek()) job();
  return () => jobs.delete(job);
}
function expectChanges() {
  changedAt = Date.now();
  schedule(EAGER_MS);
}
function refreshSoon() {
  expectChanges();
  schedule(BURST_MS);
}
function schedule(delay) {
  if (Date.now() + delay >= dueAt) return;
  clearTimeout(timer2);
  dueAt = Date.now() + delay;
  timer2 = setTimeout(refresh, delay);
}
function refresh() {
  now.value = Date.now();
  dueAt = Infinity;
  schedule(Date.now() - changedAt < EAGER_FOR_MS ? EAGER_MS : CALM_MS);
  if (online.peek()) jobs.forEach((job) => job());
}
effect(() => {
  if (online.value) untracked(refresh);
});
addEventListener("focus", () => schedule(BURST_MS));
document.addEventListener("visibilitychange", () => document.hidden || schedule(BURST_MS));

// app/state/listing.js
var FIRST_ROWS = 50;
var MORE_ROWS = 100;
var SHORT_PAGES = 10;
var Listing = class {
  hosts = signal3([]);
  /** Whether every host has answered once. */
  settled = signal3(false);
  error = signal3(null);
  /** The ids of the hosts whose next rows are being fetched. */
  growing = signal3([]);
  #wanted = /* @__PURE__ */ new Map();
  #queues = /* @__PURE__ */ new Map();
  #isClosed = false;
  #refreshes = 0;
  constructor(search2 = "") {
    this.search = search2;
  }
  close() {
    this.#isClosed = true;
  }
  /** Refreshes may overlap, so that a host that hangs holds up no other. */
  async refresh() {
    const number = ++this.#refreshes;
    const progressId = `${number}-${Math.random()}`;
    const arrivals = /* @__PURE__ */ new Map();
    const take = (host) => {
      const isStale = number < this.#refreshes && this.#host(host.hostId);
      if (arrivals.has(host.hostId) || isStale) return;
      arrivals.set(host.hostId, this.#load(host.hostId, () => host));
    };
    const stop = on("sessions.catalog.host", (event) => {
      if (event.progressId === progressId) event.catalog.hosts.forEach(take);
    });
    try {
      const hosts = await this.#list({ progressId, limitPerHost: FIRST_ROWS });
      hosts.forEach(take);
      await Promise.all(arrivals.values());
      if (number === this.#refreshes) {
        const present = new Set(hosts.map((host) => host.hostId));
        this.hosts.value = this.hosts.value.filter((host) => present.has(host.hostId));
      }
      this.error.value = null;
    } catch (error) {
      if (error instanceof Disconnected) return;
      this.error.value = error;
      this.hosts.value = [];
    } finally {
      stop();
    }
    this.settled.value = true;
  }
  async more(hostId) {
    if (this.growing.value.includes(hostId)) return;
    this.#wanted.set(hostId, this.#host(hostId).sessions.length + MORE_ROWS);
    this.growing.value = [...this.growing.value, hostId];
    await this.#load(hostId, () => this.#host(hostId));
    this.growing.value = this.growing.value.filter((id) => id !== hostId);
  }
  drop(hostId, threadId) {
    const host = this.#host(hostId);
    const sessions = host?.sessions.filter((row) => row.threadId !== threadId);
    if (host) this.#put({ ...host, sessions });
  }
  /** A row by its id. The protocol has no such call, so this reads on until it is there. */
  async find(hostId, threadId) {
    let page = { sessions: [] };
    do {
      page = await this.#after(hostId, page.nextCursor, MORE_ROWS);
      const row = page?.sessions.find((each) => each.threadId === threadId);
      if (row) return { host: page, row };
    } while (page?.nextCursor && !this.#isClosed);
    return null;
  }
  /** One load at a time for each host, so that a refresh never undoes "Load more". */
  #load(hostId, begin) {
    const done = (this.#queues.get(hostId) ?? Promise.resolve()).then(() => this.#fill(begin())).catch((error) => {
      if (!(error instanceof Disconnected)) this.error.value = error;
    });
    this.#queues.set(hostId, done);
    return done;
  }
  /** Read on from `host` to as many rows as were asked for. The old rows stay until then. */
  async #fill(host) {
    if (!host) return;
    const { hostId } = host;
    const wanted = this.#wanted.get(hostId) ?? FIRST_ROWS;
    const rows = new Map(host.sessions.map((row) => [row.threadId, row]));
    if (!this.#host(hostId)) this.#put(host);
    let page = host;
    let patience = Math.ceil(wanted / MORE_ROWS) + SHORT_PAGES;
    while (page?.nextCursor && rows.size < wanted && patience-- && !this.#isClosed) {
      page = await this.#after(hostId, page.nextCursor, Math.min(wanted - rows.size, MORE_ROWS));
      page?.sessions.forEach((row) => rows.set(row.threadId, row));
    }
    if (page) this.#put(page.error ? page : { ...page, sessions: [...rows.values()] });
  }
  async #after(hostId, cursor, limitPerHost) {
    const cursors = cursor && { [hostId]: cursor };
    return (await this.#list({ hostIds: [hostId], cursors, limitPerHost }))[0];
  }
  async #list(params) {
    const search2 = this.search || void 0;
    const reply = await call("sessions.catalog.list", { catalogId: "codex", search: search2, ...params });
    return reply.catalogs[0].hosts;
  }
  #host(hostId) {
    return this.hosts.peek().find((host) => host.hostId === hostId);
  }
  /** What has not changed keeps its identity, and so is not drawn again. */
  #put(host) {
    const old = this.#host(host.hostId);
    if (same(old, host)) return;
    if (old) expectChanges();
    const known = new Map(old?.sessions.map((row) => [row.threadId, row]));
    const keep = (row) => same(known.get(row.threadId), row) ? known.get(row.threadId) : row;
    const others = this.hosts.peek().filter((each) => each !== old);
    this.hosts.value = [...others, { ...host, sessions: host.sessions.map(keep) }].sort(byPlace);
  }
};
function same(one, other) {
  return JSON.stringify(one) === JSON.stringify(other);
}
function byPlace(one, other) {
  const rank = (host) => host.hostId === "gateway:local" ? 0 : host.kind === "node" ? 2 : 1;
  const name = (host) => `${host.label} ${host.hostId}`;
  return rank(one) - rank(other) || name(one).localeCompare(name(other), [], { numeric: true });
}

// app/state/catalog.js
var TYPING_MS = 80;
var everything = new Listing();
var query = signal4("");
var hostFilter = signal4("");
var selected = signal4(null);
var asked = signal4(everything);
var previous = signal4(everything);
var typing;
var shown = computed2(() => {
  const { settled, hosts } = asked.value;
  return settled.value || hosts.value.length ? asked.value : previous.value;
});
function search(text) {
  query.value = text;
  clearTimeout(typing);
  typing = setTimeout(() => ask(text.trim()), text ? TYPING_MS : 0);
}
function ask(text) {
  if (text === asked.value.search) return;
  if (asked.value !== everything) asked.value.close();
  previous.value = shown.value;
  asked.value = text ? new Listing(text) : everything;
  if (text) asked.value.refresh();
}
function loadedSession(hostId, threadId) {
  for (const listing of [everything, shown.value]) {
    const host = listing.hosts.value.find((each) => each.hostId === hostId);
    const row = host?.sessions.find((each) => each.threadId === threadId);
    if (row) return { host, row };
  }
  return null;
}
function locator(hostId, threadId) {
  return { catalogId: "codex", hostId, threadId };
}
async function archive(hostId, threadId) {
  const confirmed = { ...locator(hostId, threadId), confirmNoOtherRunner: true };
  await call("sessions.catalog.archive", confirmed);
  for (const listing of [everything, shown.value]) listing.drop(hostId, threadId);
  refreshSoon();
}
async function branch(hostId, threadId) {
  const { sessionKey } = await call("sessions.catalog.continue", locator(hostId, threadId));
  refreshSoon();
  return sessionKey;
}
keepFresh(() => (/* @__PURE__ */ new Set([everything, asked.value])).forEach((listing) => listing.refresh()));

// app/state/chats.js
import { computed as computed3, signal as signal6 } from "../vendor/ui.js";

// app/state/remote.js
import { signal as signal5 } from "../vendor/ui.js";
var Remote = class {
  /** Null until the first answer. */
  data = signal5(null);
  error = signal5(null);
  loading = signal5(false);
  #fetch;
  #isOutdated = false;
  constructor(fetch) {
    this.#fetch = fetch;
  }
  follow(...events2) {
    keepFresh(this.reload);
    events2.forEach((name) => on(name, this.reload));
    return this;
  }
  /** However many ask while one fetch is under way, one more follows it. */
  reload = async () => {
    this.#isOutdated = true;
    if (this.loading.peek()) return;
    this.loading.value = true;
    while (this.#isOutdated) {
      this.#isOutdated = false;
      try {
        this.data.value = await this.#fetch();
        this.error.value = null;
      } catch (error) {
        if (!(error instanceof Disconnected)) this.error.value = error;
      }
    }
    this.loading.value = false;
  };
};

// app/state/chats.js
var MOST_CHATS = 1e3;
var chats = new Remote(async () => {
  return (await call("sessions.list", { limit: MOST_CHATS })).sessions;
}).follow("sessions.changed");
var approvals = new Remote(async () => (await call("plugin.approval.list")).approvals).follow(
  "plugin.approval.requested",
  "plugin.approval.resolved"
);
var questions = new Remote(async () => (await call("question.list")).questions).follow(
  "question.requested",
  "question.resolved"
);
var waiting = computed3(
  () => [
    ...(approvals.data.value ?? []).map((each) => ({ ...each, sessionKey: each.request.sessionKey })),
    ...questions.data.value ?? []
  ].sort((one, other) => one.createdAtMs - other.createdAtMs)
);
function decide(id, decision) {
  return call("plugin.approval.resolve", { id, decision });
}
function answer(id, answers) {
  return call("question.resolve", answers ? { id, answers: { answers } } : { id, cancel: true });
}
var drafts = /* @__PURE__ */ new Map();
function draftOf(sessionKey) {
  if (!drafts.has(sessionKey)) drafts.set(sessionKey, signal6(""));
  return drafts.get(sessionKey);
}
on("chat", ({ state }) => state === "final" && refreshSoon());

// app/state/route.js
import { signal as signal7 } from "../vendor/ui.js";
var paths = {
  sessions: "#/",
  health: "#/health",
  session: (hostId, threadId) => address("session", hostId, threadId),
  chat: (sessionKey) => address("chat", sessionKey)
};
var route = signal7(parse(location.hash));
addEventListener("hashchange", () => route.value = parse(location.hash));
function go(path) {
  location.hash = path;
  route.value = parse(path);
}
function address(...parts) {
  return `#/${parts.map(encodeURIComponent).join("/").replaceAll("%3A", ":")}`;
}
function parse(hash) {
  const [view, first, second] = hash.split("/").slice(1).map(decoded);
  if (view === "session" && second) {
    return { view, path: paths.session(first, second), hostId: first, threadId: second };
  }
  if (view === "chat" && first) return { view, path: paths.chat(first), sessionKey: first };
  if (view === "health") return { view, path: paths.health };
  return { view: "sessions", path: paths.sessions };
}
function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

// app/views/parts.js
import { Component, html, signal as signal8, useEffect, useSignal } from "../vendor/ui.js";

// app/state/words.js
var UNITS = [["y", 365 * 86400], ["mo", 30 * 86400], ["d", 86400], ["h", 3600], ["min", 60]];
var SOURCES = { cli: "CLI", vscode: "VS Code", atlas: "Atlas", chatgpt: "ChatGPT" };
var dateFormat;
var UNKNOWN_ACTIVITY = "Codex reports only on the sessions that our connection has loaded, so another program may be running this one.";
var STATUSES = {
  notLoaded: { label: "Activity unknown", tone: "unknown", meaning: UNKNOWN_ACTIVITY },
  idle: { label: "Idle", tone: "idle", meaning: "Loaded, and running no turn." },
  active: { label: "Active", tone: "ok", meaning: "Running a turn." },
  error: { label: "Error", tone: "error", meaning: "Its last turn failed." }
};
var WAITS = {
  waitingOnApproval: { label: "Needs approval", tone: "warning", meaning: "Waiting for a person." },
  waitingOnUserInput: { label: "Needs input", tone: "warning", meaning: "Waiting for a person." }
};
function statusOf({ status, activeFlags = [] }) {
  const wait = activeFlags.find((flag) => Object.hasOwn(WAITS, flag));
  return WAITS[wait] ?? (Object.hasOwn(STATUSES, status) ? STATUSES[status] : STATUSES.error);
}
function projectOf({ cwd = "" }) {
  return cwd.split(/[/\\]/).findLast(Boolean) ?? cwd;
}
function sourceOf({ source = "" }) {
  return Object.hasOwn(SOURCES, source) ? SOURCES[source] : source;
}
function lastUsed({ recencyAt = 0, updatedAt = 0 }) {
  return (recencyAt || updatedAt) * 1e3 || null;
}
function age(then, now2) {
  const seconds = (now2 - then) / 1e3;
  const [unit, size] = UNITS.find(([, each]) => seconds >= each) ?? [];
  return unit ? `${Math.floor(seconds / size)} ${unit}` : "now";
}
function dateAndTime(moment) {
  dateFormat ??= new Intl.DateTimeFormat(void 0, { dateStyle: "medium", timeStyle: "short" });
  return dateFormat.format(moment);
}
function counted(count, noun) {
  return `${count < 1e3 ? count : count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}
function spelledOut(text) {
  const escape = (character) => `\\u{${character.codePointAt(0).toString(16)}}`;
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\u2028\u2029]/gu, escape);
}
function whyNotContinue(host, row) {
  if (row.canContinue || row.sessionKey) return null;
  if (host.kind === "node") return "A node is read-only. Continue this session on its own machine.";
  if (row.status === "active") return "It is running a turn. Continue it once that has finished.";
  if (row.status === "error") return "Its last turn failed. Look at it in Codex first.";
  return "Only sessions in the supervised Codex home can be continued.";
}
function whyNotArchive(host, row) {
  if (row.canArchive) return null;
  if (host.kind === "node") return "A node is read-only. Archive this session on its own machine.";
  if (row.status === "active") return "It is running a turn. Archiving is no way to interrupt.";
  if (row.status === "error") return "It is in an error state. Look at it in Codex first.";
  if (row.sessionKey) return "Its chat has not run a turn yet, and still needs this session.";
  return "Only sessions in the supervised Codex home can be archived from here.";
}

// app/views/parts.js
var ICONS = {
  archive: "M2 3h12v3H2zM3 6v7h10V6M6.5 9h3",
  back: "M10 3 5 8l5 5",
  branch: "M4.5 2v8M4.5 10a2 2 0 1 0 .01 0M11.5 2a2 2 0 1 0 .01 0M11.5 6c0 3-7 1-7 4",
  chat: "M2.5 3h11v8H7l-3 2.5V11H2.5z",
  chevron: "m6 4 4 4-4 4",
  down: "M8 3v10M4 9l4 4 4-4",
  error: "M8 2a6 6 0 1 0 .01 0M6 6l4 4M10 6l-4 4",
  folder: "M2 3.5h4l1.5 2H14v7H2z",
  health: "M1.5 8.5h3L6.5 3l3 10 2-4.5h3",
  info: "M8 2a6 6 0 1 0 .01 0M8 7.5V11M8 5.2v.01",
  list: "M2.5 4h11M2.5 8h11M2.5 12h7",
  lock: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  ok: "M8 2a6 6 0 1 0 .01 0M5.5 8.2l1.8 1.8 3.2-3.7",
  search: "M7 2.5a4.5 4.5 0 1 0 .01 0M10.5 10.5l3 3",
  skipped: "M8 2a6 6 0 1 0 .01 0M5.5 8h5",
  warning: "M8 2.5l6 10.5H2zM8 6.5v3M8 11.3v.01"
};
function Icon({ name, label }) {
  const meaning = label ? { role: "img", "aria-label": label } : { "aria-hidden": "true" };
  return html`<svg class="icon icon-${name}" viewBox="0 0 16 16" ...${meaning}>
    <path d=${ICONS[name]} />
  </svg>`;
}
function Status({ label, tone, meaning }) {
  return html`<span class="status ${tone}" title=${meaning}>${label}</span>`;
}
function Time({ at, relative }) {
  const date = new Date(at || NaN);
  if (Number.isNaN(date.getTime())) return null;
  const offerExact = ({ currentTarget }) => currentTarget.title = dateAndTime(date);
  return html`<time datetime=${date.toISOString()} onPointerEnter=${relative && offerExact}>
    ${relative ? age(date, now.value) : dateAndTime(date)}
  </time>`;
}
function Problem({ error, children }) {
  if (!error) return null;
  return html`<div class="problem" role="alert">
    <${Icon} name="warning" />
    <p>${error.message} <span class="quiet">${error.hint}</span></p>
    ${children}
  </div>`;
}
function Empty({ title, children }) {
  return html`<div class="empty"><h2>${title}</h2>${children}</div>`;
}
function Loading({ label, lines = 6 }) {
  const bars = Array.from({ length: lines }, () => html`<i />`);
  return html`<div class="loading" role="status" aria-label=${label}>${bars}</div>`;
}
function useAction(work) {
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
  return { run, busy: busy.value, error: error.value };
}
var pageTitle = signal8("");
function useTitle(title) {
  useEffect(() => {
    pageTitle.value = title;
  }, [title]);
}
function memo(view) {
  return class extends Component {
    shouldComponentUpdate(next) {
      return Object.keys(next).some((name) => next[name] !== this.props[name]);
    }
    render(props) {
      return html`<${view} ...${props} />`;
    }
  };
}
var NOTICE_MS = 6e3;
var notice = signal8("");
var noticeTimer;
function announce(text) {
  notice.value = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.value = "", NOTICE_MS);
}
function Notice() {
  return html`<div class="notice" role="status">${notice.value && html`<p>${notice.value}</p>`}</div>`;
}
function Decision({ action, value, ...rest }) {
  const onClick = (event) => event.detail > 1 || action.run(value);
  return html`<button type="button" disabled=${!online.value} aria-busy=${action.busy}
    onClick=${onClick} ...${rest} />`;
}

// app/state/nodes.js
var STEPS = ["device", "node"];
var nodes = new Remote(async () => {
  const pendingAt = async (step) => (await call(`${step}.pair.list`)).pending.map((request) => ({ ...request, step }));
  const [known, ...pending] = await Promise.all([call("node.list"), ...STEPS.map(pendingAt)]);
  return { paired: known.nodes, pending: pending.flat() };
}).follow(...STEPS.flatMap((step) => [`${step}.pair.requested`, `${step}.pair.resolved`]));
function settle({ step, requestId }, verdict) {
  return call(`${step}.pair.${verdict}`, { requestId });
}
on("node.changed", refreshSoon);

export {
  link,
  online,
  call,
  on,
  start,
  signIn,
  signOut,
  reconnectNow,
  keepFresh,
  Listing,
  everything,
  query,
  hostFilter,
  selected,
  shown,
  search,
  loadedSession,
  locator,
  archive,
  branch,
  Remote,
  chats,
  waiting,
  decide,
  answer,
  draftOf,
  paths,
  route,
  go,
  statusOf,
  projectOf,
  sourceOf,
  lastUsed,
  counted,
  spelledOut,
  whyNotContinue,
  whyNotArchive,
  Icon,
  Status,
  Time,
  Problem,
  Empty,
  Loading,
  useAction,
  pageTitle,
  useTitle,
  memo,
  announce,
  Notice,
  Decision,
  nodes,
  settle
};
