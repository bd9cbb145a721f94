// Each host's sessions for one search, as far as they have been loaded.

import { signal } from "../../vendor/ui.js";
import { call, on } from "../gateway/link.js";
import { Disconnected } from "../gateway/socket.js";
import { expectChanges } from "./refresh.js";

const FIRST_ROWS = 50;
const MORE_ROWS = 100;
// A host searches only so far for each request. After this many short pages the operator decides.
const SHORT_PAGES = 10;

export class Listing {
  hosts = signal([]);
  /** Whether every host has answered once. */
  settled = signal(false);
  error = signal(null);
  /** The ids of the hosts whose next rows are being fetched. */
  growing = signal([]);
  #wanted = new Map();
  #queues = new Map();
  #isClosed = false;
  #refreshes = 0;

  constructor(search = "") {
    this.search = search;
  }

  close() {
    this.#isClosed = true;
  }

  /** Refreshes may overlap, so that a host that hangs holds up no other. */
  async refresh() {
    const number = ++this.#refreshes;
    const progressId = `${number}-${Math.random()}`;
    const arrivals = new Map();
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
    const done = (this.#queues.get(hostId) ?? Promise.resolve())
      .then(() => this.#fill(begin()))
      .catch((error) => {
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
    const search = this.search || undefined;
    const reply = await call("sessions.catalog.list", { catalogId: "codex", search, ...params });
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
    const keep = (row) => (same(known.get(row.threadId), row) ? known.get(row.threadId) : row);
    const others = this.hosts.peek().filter((each) => each !== old);
    this.hosts.value = [...others, { ...host, sessions: host.sessions.map(keep) }].sort(byPlace);
  }
}

function same(one, other) {
  return JSON.stringify(one) === JSON.stringify(other);
}

/** A fixed order, whichever host answers first: this machine, its other homes, then the nodes. */
function byPlace(one, other) {
  const rank = (host) => (host.hostId === "gateway:local" ? 0 : host.kind === "node" ? 2 : 1);
  const name = (host) => `${host.label} ${host.hostId}`;
  return rank(one) - rank(other) || name(one).localeCompare(name(other), [], { numeric: true });
}
