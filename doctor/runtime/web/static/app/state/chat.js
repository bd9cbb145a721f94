// The state of one open chat: its session, and the items of its record.

import { batch, signal } from "../../vendor/ui.js";
import { call, on } from "../gateway/link.js";
import { keepFresh } from "./refresh.js";
import { Remote } from "./remote.js";

const PAGE_ITEMS = 150;
// Each piece of text renders its whole message again, so pieces are shown together.
const PACE_MS = 50;

export class Chat {
  session = signal(null);
  /** Oldest first. Null until the first page has come. */
  items = signal(null);
  /** Leads to the items before the oldest. */
  cursor = signal(null);
  history = new Remote(() => this.#readSession());
  record = new Remote(() => this.#catchUp());
  older = new Remote(() => this.#readOlder());
  /** For a branch, `{movedOn}`. */
  origin = new Remote(async () => this.session.peek()?.source && call("chat.origin", this.#key));
  #key;
  #byId = new Map();
  #seq = null;
  #showing = null;

  constructor(sessionKey) {
    this.#key = { sessionKey };
  }

  /** Returns the function that stops following. */
  follow() {
    const ifOurs = (handle) => (event) => event.sessionKey === this.#key.sessionKey && handle(event);
    const stops = [
      on("chat.event", ifOurs((event) => this.#hear(event))),
      on("sessions.changed", ifOurs(this.history.reload)),
      ...[this.history, this.record, this.origin].map((each) => keepFresh(each.reload)),
    ];
    return () => stops.forEach((stop) => stop());
  }

  /** However often it is sent with one key, a message runs once. */
  send(message, idempotencyKey) {
    return call("chat.send", { ...this.#key, message, idempotencyKey });
  }

  /** For a message that never reached Codex: it failed on its way, or was stopped. */
  sendAgain(idempotencyKey) {
    const message = this.messageOf(idempotencyKey);
    return call("chat.send", { ...this.#key, message, idempotencyKey, again: true });
  }

  messageOf(runId) {
    return this.items.value?.find((item) => item.runId === runId && item.type === "userMessage")?.text;
  }

  stop() {
    return call("chat.abort", this.#key);
  }

  async #readSession() {
    const reply = await call("chat.history", { ...this.#key, limit: 1 });
    const isFirst = !this.session.peek();
    this.#key = { sessionKey: reply.sessionKey };
    this.session.value = reply.session;
    if (isFirst) this.origin.reload();
    return reply;
  }

  #hear({ prev, event }) {
    if (prev !== this.#seq) return this.record.reload();
    this.#apply(event);
    if (event.type === "text") this.#showing ??= setTimeout(this.#show, PACE_MS);
    else this.#show();
    // By the time the model starts, a branch has been given one.
    if (event.item?.raw?.phase === "starting_model") this.history.reload();
    if (event.type === "reset") this.origin.reload();
  }

  #apply({ seq, type, id, runId, item, text }) {
    if (seq <= this.#seq) return;
    this.#seq = seq;
    const known = this.#byId.get(id);
    if (type === "item") {
      // One from before the loaded pages comes with its page.
      const oldest = this.cursor.peek() && this.items.peek()[0];
      if (!oldest || inOrder(oldest, item) <= 0) this.#byId.set(id, item);
    } else if (type === "text") {
      if (known) this.#byId.set(id, { ...known, text: (known.text ?? "") + text });
    } else if (type === "reset") {
      this.#byId.clear();
      this.cursor.value = null;
    } else if (id) {
      this.#byId.delete(id);
    } else {
      this.#byId.forEach((each) => each.runId === runId && this.#byId.delete(each.id));
    }
  }

  #show = () => {
    clearTimeout(this.#showing);
    this.#showing = null;
    this.items.value = [...this.#byId.values()].sort(inOrder);
  };

  async #catchUp() {
    if (this.#seq === null) {
      this.#seq = await this.#readOlder();
      return;
    }
    for (let hasMore = true; hasMore; ) {
      const reply = await call("chat.events", { ...this.#key, after: this.#seq });
      reply.events.forEach((event) => this.#apply(event));
      if (reply.events.length) this.#show();
      hasMore = reply.hasMore;
    }
  }

  async #readOlder() {
    const reply = await call("chat.items", { ...this.#key, limit: PAGE_ITEMS, cursor: this.cursor.peek() });
    reply.items.forEach((item) => this.#byId.set(item.id, item));
    batch(() => {
      this.cursor.value = reply.nextCursor ?? null;
      this.#show();
    });
    return reply.seq;
  }
}

function inOrder(one, other) {
  return one.order[0] - other.order[0] || one.order[1] - other.order[1];
}
