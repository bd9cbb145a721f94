// Loads a stored session's transcript page by page.

import { batch, signal } from "../../vendor/ui.js";
import { call } from "../gateway/link.js";
import { locator } from "./catalog.js";

const PAGE_ITEMS = 50;
// A transcript that is further behind than this starts afresh from its end.
const CATCH_UP_PAGES = 10;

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

  /** Catch up with the session's end. Items that Codex has reverted go. */
  newer() {
    this.#isBehind = this.loading.peek();
    if (!this.pages.value) return this.older();
    return this.#load(async () => {
      const known = new Set(this.pages.value.flatMap((page) => page.items.map(keyOf)));
      const overlap = (items) => items.findIndex((item) => known.has(keyOf(item)));
      let { items, nextCursor } = await this.#read();
      for (let reads = 1; nextCursor && overlap(items) < 0 && reads < CATCH_UP_PAGES; reads++) {
        const before = await this.#read(nextCursor);
        [items, nextCursor] = [[...before.items, ...items], before.nextCursor];
      }
      if (overlap(items) >= 0) return this.#replaceEnd(items.slice(overlap(items)));
      batch(() => {
        this.pages.value = [this.#page(items)];
        this.cursor.value = nextCursor;
      });
    });
  }

  /** Replace everything from the first of `items` on. Unchanged pages keep their identity. */
  #replaceEnd(items) {
    const isFirst = (item) => keyOf(item) === keyOf(items[0]);
    const pages = this.pages.value;
    const start = pages.findIndex((page) => page.items.some(isFirst));
    const rest = [...pages[start].items.slice(0, pages[start].items.findIndex(isFirst)), ...items];
    const refilled = pages.slice(start).map((page) => {
      const own = rest.splice(0, page.items.length);
      return JSON.stringify(own) === JSON.stringify(page.items) ? page : { ...page, items: own };
    });
    if (rest.length) refilled.push(this.#page(rest));
    this.pages.value = [...pages.slice(0, start), ...refilled.filter((page) => page.items.length)];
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
