// One listing of sessions, host by host, with paging and the changes that are pushed.

import { signal } from "../../vendor/ui.js";
import { call, on } from "../gateway/link.js";
import { Disconnected } from "../gateway/socket.js";
import { filterOf, matches } from "./filter.js";
import { lastUsed } from "./format.js";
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
  loadingMore = signal([]);
  /** How often more rows have been loaded. */
  extensions = signal(0);
  #filter;
  // The last pushed change of each session, numbered. It outranks a list that was asked for earlier.
  #pushed = new Map();
  #pushes = 0;
  #wanted = new Map();
  #queues = new Map();
  #isClosed = false;
  #refreshes = 0;
  // The hosts that the gateway last named. A late answer never brings back another.
  #present = null;

  constructor(filter = filterOf({})) {
    this.#filter = filter;
    this.search = filter.search;
    this.isFiltered = Object.values(filter).some(Boolean);
  }

  admits(row) {
    return matches(row, this.#filter);
  }

  close() {
    this.#isClosed = true;
  }

  /** Refreshes may overlap, so that a host that hangs holds up no other. */
  async refresh() {
    const number = ++this.#refreshes;
    const progressId = `${number}-${Math.random()}`;
    const since = this.#pushes;
    const arrivals = new Map();
    const take = (host) => {
      const isStale = number < this.#refreshes && this.#host(host.hostId);
      if (arrivals.has(host.hostId) || isStale) return;
      arrivals.set(host.hostId, this.#load(host.hostId, () => host, since));
    };
    const stop = on("sessions.catalog.host", (event) => {
      if (event.progressId === progressId) event.catalog.hosts.forEach(take);
    });
    const stopPruning = on("sessions.catalog.hostIds", (event) => {
      if (event.progressId !== progressId) return;
      this.#present = new Set(event.hostIds);
      this.hosts.value = this.hosts.value.filter((host) => this.#present.has(host.hostId));
    });
    try {
      const hosts = await this.fetch({ progressId, limitPerHost: FIRST_ROWS }, take);
      hosts.forEach(take);
      await Promise.all(arrivals.values());
      this.error.value = null;
    } catch (error) {
      if (error instanceof Disconnected) return;
      this.error.value = error;
      this.hosts.value = [];
    } finally {
      stop();
      stopPruning();
    }
    this.settled.value = true;
  }

  async more(hostId) {
    if (this.loadingMore.value.includes(hostId)) return;
    this.#wanted.set(hostId, this.#host(hostId).sessions.length + MORE_ROWS);
    this.loadingMore.value = [...this.loadingMore.value, hostId];
    await this.#load(hostId, () => this.#host(hostId), this.#pushes);
    this.extensions.value++;
    this.loadingMore.value = this.loadingMore.value.filter((id) => id !== hostId);
  }

  /** Take a session's new row, or null if it has left the catalog. */
  push(hostId, threadId, row) {
    const change = { hostId, threadId, row, number: ++this.#pushes };
    this.#pushed.set(`${hostId} ${threadId}`, change);
    const host = this.#host(hostId);
    if (host && !host.error) this.#put(this.#changed(host, change));
  }

  #changed(host, { threadId, row }) {
    const old = host.sessions.find((each) => each.threadId === threadId);
    const others = host.sessions.filter((each) => each !== old);
    // Only Codex knows whether a session's messages match.
    if (!row || !this.admits(row) || (this.isFullText && !old)) return { ...host, sessions: others };
    const isInPlace = old && (this.isFullText || lastUsed(old) === lastUsed(row));
    const at = isInPlace ? host.sessions.indexOf(old) : others.findIndex((each) => lastUsed(each) <= lastUsed(row));
    if (at < 0 && host.nextCursor && !old && row.status !== "active") return host;
    const fresh = old?.snippet ? { ...row, snippet: old.snippet } : row;
    return { ...host, sessions: others.toSpliced(at < 0 ? others.length : at, 0, fresh) };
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
  #load(hostId, begin, since) {
    const done = (this.#queues.get(hostId) ?? Promise.resolve())
      .then(() => this.#fill(begin(), since))
      .catch((error) => {
        if (!(error instanceof Disconnected)) this.error.value = error;
      });
    this.#queues.set(hostId, done);
    return done;
  }

  /** Read on from `host` to as many rows as were asked for. The old rows stay until then. */
  async #fill(host, since) {
    if (!host) return;
    const { hostId } = host;
    const wanted = this.#wanted.get(hostId) ?? FIRST_ROWS;
    const rows = new Map(host.sessions.map((row) => [row.threadId, row]));
    if (!this.#host(hostId)) this.#put(host);
    let page = host;
    let pagesLeft = Math.ceil(wanted / MORE_ROWS) + SHORT_PAGES;
    while (page?.nextCursor && rows.size < wanted && pagesLeft-- && !this.#isClosed) {
      page = await this.#after(hostId, page.nextCursor, Math.min(wanted - rows.size, MORE_ROWS));
      page?.sessions.forEach((row) => rows.set(row.threadId, row));
    }
    if (!page) return;
    if (!this.isFiltered && page.nextCursor && page.daemon?.state === "attached") {
      for (const row of await this.#running(hostId)) rows.set(row.threadId, row);
    }
    const isLater = (change) => change.hostId === hostId && change.number > since;
    const later = [...this.#pushed.values()].filter(isLater);
    const whole = { ...page, sessions: [...rows.values()] };
    const hadRows = this.#host(hostId);
    const hasChanged = this.#put(page.error ? page : later.reduce((each, change) => this.#changed(each, change), whole));
    if (hadRows && hasChanged) expectChanges();
  }

  /** A turn may have run for so long that its session is past the rows that are loaded. */
  async #running(hostId) {
    const ask = (status) => this.fetch({ hostIds: [hostId], status, limitPerHost: MORE_ROWS });
    return (await Promise.all(["waiting", "active"].map(ask))).flat().flatMap((host) => host.sessions);
  }

  async #after(hostId, cursor, limitPerHost) {
    const cursors = cursor && { [hostId]: cursor };
    return (await this.fetch({ hostIds: [hostId], cursors, limitPerHost }))[0];
  }

  /** Resolves to hosts with their rows. */
  async fetch(params) {
    const filter = ["search", "status", "cwd"].map((key) => [key, this.#filter[key] || undefined]);
    const reply = await call("sessions.catalog.list", { catalogId: "codex", ...Object.fromEntries(filter), ...params });
    return reply.catalogs[0].hosts;
  }

  #host(hostId) {
    return this.hosts.peek().find((host) => host.hostId === hostId);
  }

  /** What has not changed keeps its identity, and so is not drawn again. Says if anything has. */
  #put(host) {
    const old = this.#host(host.hostId);
    if (same(old, host) || this.#present?.has(host.hostId) === false) return false;
    const known = new Map(old?.sessions.map((row) => [row.threadId, row]));
    const keep = (row) => (same(known.get(row.threadId), row) ? known.get(row.threadId) : row);
    const others = this.hosts.peek().filter((each) => each !== old);
    this.hosts.value = [...others, { ...host, sessions: host.sessions.map(keep) }].sort(byHostOrder);
    return true;
  }
}

function same(one, other) {
  return JSON.stringify(one) === JSON.stringify(other);
}

/** A fixed order, whichever host answers first: this machine, its other homes, then the nodes. */
function byHostOrder(one, other) {
  const rank = (host) => (host.hostId === "gateway:local" ? 0 : host.kind === "node" ? 2 : 1);
  const name = (host) => `${host.label} ${host.hostId}`;
  return rank(one) - rank(other) || name(one).localeCompare(name(other), [], { numeric: true });
}
