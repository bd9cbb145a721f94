// Follows a session that runs in Codex's daemon, and steers or stops its turn.

import { batch, signal } from "../../vendor/ui.js";
import { call, on } from "../gateway/link.js";
import { Disconnected } from "../gateway/socket.js";
import { keyOf } from "./transcript.js";

// Each piece of a message renders all of it again.
const PACE_MS = 50;
const LONGEST_TEXT = 512 * 1024;

export class Watch {
  /** The items of the turns that were followed, oldest first. They replace the stored ones. */
  items = signal([]);
  tokens = signal(null);
  isOn = signal(false);
  /** Why it could not start, or why it ended. */
  problem = signal(null);
  #where;
  #onStale;
  #items = new Map();
  #pacing = null;

  /** `onStale` is called when what was followed has been dropped. */
  constructor(hostId, threadId, onStale) {
    this.#where = { hostId, threadId };
    this.#onStale = onStale;
  }

  /** Returns the function that lets go of the session. */
  start() {
    const { hostId, threadId } = this.#where;
    const stopHearing = on("sessions.watch.event", (event) => {
      if (event.hostId === hostId && event.threadId === threadId) this.#hear(event);
    });
    let isStopped = false;
    this.#items.clear();
    this.problem.value = null;
    call("sessions.watch", this.#where).then(
      ({ turnId, items }) => {
        if (isStopped) return;
        // Events may have come first, and are the newer.
        const earlier = turnId ? items.map((item) => [keyOf(item), item]) : [];
        this.#items = new Map([...earlier, ...this.#items]);
        this.isOn.value = true;
        this.#publish();
        if (!turnId) this.#onStale();
      },
      (error) => isStopped || error instanceof Disconnected || (this.problem.value = error),
    );
    return () => {
      isStopped = true;
      stopHearing();
      this.isOn.value = false;
      // A closed connection has let go already.
      call("sessions.unwatch", this.#where).catch(() => {});
    };
  }

  steer(text) {
    return call("sessions.steer", { ...this.#where, text });
  }

  /** Resolves to the commands that are still running. */
  async stop() {
    return (await call("sessions.stop", this.#where)).stillRunning ?? [];
  }

  #hear(event) {
    const { type, turnId, item, message } = event;
    if (type === "tokens") this.tokens.value = event;
    else if (item) this.#items.set(keyOf(item), item);
    else if (type === "delta") this.#append(event);
    else if (type === "warning") this.#note(turnId, event.willRetry ? `${message} Codex will try again.` : message);
    else if (type === "turnCompleted" && event.status === "interrupted") this.#note(turnId, "Stopped.", "info");
    else if (type === "turnCompleted" && event.error) this.#note(turnId, `The turn failed. ${event.error}`);
    else if (type === "reverted" || type === "ended") {
      this.#items.clear();
      this.#onStale();
      if (type === "ended") batch(() => ([this.isOn.value, this.problem.value] = [false, { message }]));
    }
    this.#publish();
  }

  #append({ turnId, itemId: id, kind, text }) {
    const type = { message: "agentMessage", reasoning: "reasoning", plan: "other", output: "toolResult" }[kind];
    // Codex does not repeat the start of an item that began before the watch did.
    const raw = { type: kind === "output" ? "commandExecution" : kind };
    const old = this.#items.get(keyOf({ turnId, id })) ?? { id, turnId, type, text: "… ", raw };
    // Until there is output, a command's text is the command itself.
    const whole = (old.type === type ? (old.text ?? "") : "") + text;
    this.#items.set(keyOf(old), { ...old, type, text: whole.slice(-LONGEST_TEXT) });
  }

  #note(turnId, text, level = "warning") {
    const item = { id: `notice-${this.#items.size}`, turnId, type: "other", text, raw: { type: "notice", level } };
    this.#items.set(keyOf(item), item);
  }

  /** At once, and then no faster than reading can follow. */
  #publish() {
    if (this.#pacing) return void (this.#pacing.isBehind = true);
    this.items.value = [...this.#items.values()];
    const pacing = (this.#pacing = { isBehind: false });
    setTimeout(() => {
      this.#pacing = null;
      if (pacing.isBehind) this.#publish();
    }, PACE_MS);
  }
}
