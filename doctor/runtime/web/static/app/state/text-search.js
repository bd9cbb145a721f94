// A listing of the sessions whose messages hold a text, from Codex's own search.

import { call } from "../gateway/link.js";
import { Refusal } from "../gateway/socket.js";
import { Listing } from "./listing.js";

export class TextSearch extends Listing {
  isFullText = true;
  #hosts;

  constructor(filter, hosts) {
    super(filter);
    this.#hosts = hosts;
  }

  /** Codex reads every session to answer, so a search that worked is not run again by itself. */
  async refresh() {
    const hasWorked = this.settled.peek() && !this.hosts.peek().some((host) => host.error);
    if (this.#hosts.length && !hasWorked) await super.refresh();
  }

  async fetch({ hostIds, cursors, limitPerHost }, onHost) {
    const hosts = this.#hosts.filter(({ hostId }) => hostIds?.includes(hostId) ?? true);
    return Promise.all(hosts.map(async ({ hostId, label, kind, control }) => {
      const host = { hostId, label, kind, control, ...(await this.#search(hostId, limitPerHost, cursors?.[hostId])) };
      onHost?.(host);
      return host;
    }));
  }

  async #search(hostId, limit, cursor) {
    try {
      const { results, nextCursor } = await call("sessions.search", { text: this.search, hostId, limit, cursor });
      const rows = results.map(({ session, snippet }) => ({ ...session, snippet }));
      return { sessions: rows.filter((row) => this.admits(row)), nextCursor };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { sessions: [], error: { message: error.message, hint: error.hint } };
    }
  }
}
