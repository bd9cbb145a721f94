// One open chat: what the gateway has stored, and the reply that is still being written.

import { batch, computed, signal } from "../../vendor/ui.js";
import { call, on } from "../gateway/link.js";
import { keepFresh } from "./refresh.js";
import { Remote } from "./remote.js";

const PAGE_MESSAGES = 100;

export class Chat {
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
      keepFresh(this.history.reload),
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
    // By the time the model starts, a branch has been given one.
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
    // Without an overlap there may be a gap, so what was loaded is dropped.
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
}

export function textOf({ content }) {
  return content.map((part) => part.text).join("\n");
}

/** In the order of their ids. What has not changed keeps its identity. */
function merged(known, fresh) {
  const byId = new Map(known.map((message) => [message.id, message]));
  for (const message of fresh) {
    if (JSON.stringify(byId.get(message.id)) !== JSON.stringify(message)) byId.set(message.id, message);
  }
  return [...byId.values()].sort((one, other) => one.id - other.id);
}

/** Each message with the reply to it. One sent during a turn is stored before that turn's reply. */
export function exchanges(messages) {
  const byRun = Map.groupBy(messages, (message) => message.runId ?? message.id);
  return [...byRun.values()];
}
