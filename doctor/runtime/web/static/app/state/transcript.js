// A stored session's items, as pages from the oldest that has been loaded to the newest.

import { batch, signal } from "../../vendor/ui.js";
import { call } from "../gateway/link.js";
import { locator } from "./catalog.js";

const PAGE_ITEMS = 50;

export class Transcript {
  /** Each is `{key, items}`, oldest first. Null until the first has come. */
  pages = signal(null);
  /** Leads to older items, if there are any. */
  cursor = signal(null);
  loading = signal(false);
  error = signal(null);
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
      batch(() => {
        this.pages.value = [this.#page(items), ...(this.pages.value ?? [])];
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
      const update = (page) =>
        page.items.some((item) => fresh.has(keyOf(item)))
          ? { ...page, items: page.items.map((item) => fresh.get(keyOf(item)) ?? item) }
          : page;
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
    const params = { ...this.#locator, limit: PAGE_ITEMS, cursor: cursor ?? undefined };
    const { items, nextCursor = null } = await call("sessions.catalog.read", params);
    return { items: items.reverse(), nextCursor };
  }

  #page(items) {
    return { key: ++this.#keys, items };
  }
}

export function keyOf(item) {
  return `${item.turnId} ${item.id}`;
}
