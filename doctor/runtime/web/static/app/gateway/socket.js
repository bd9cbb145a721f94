// One WebSocket to the gateway, from its challenge to its close.

const PROTOCOL = 4;
const HANDSHAKE_MS = 10_000;

/** The gateway answered a request with `ok: false`. */
export class Refusal extends Error {
  constructor({ message, details = {}, retryable = false }) {
    super(message);
    this.reason = details.reason ?? details.code;
    this.hint = details.hint;
    this.retryable = retryable;
  }
}

/** No answer will come. The request may or may not have been carried out. */
export class Disconnected extends Error {
  constructor() {
    super("The gateway is not connected.");
  }
}

export class Socket {
  #socket = new WebSocket(`${location.origin.replace("http", "ws")}/`);
  #waiting = new Map();
  #lastId = 0;
  #timeoutMs = HANDSHAKE_MS;
  #watchdog;
  #challenge = Promise.withResolvers();
  #end = Promise.withResolvers();
  closed = this.#end.promise;

  constructor(onEvent) {
    this.#socket.onclose = () => this.close();
    this.#socket.onmessage = ({ data }) => {
      this.#resetWatchdog();
      const frame = JSON.parse(data);
      if (frame.type === "res") this.#answer(frame);
      else if (frame.event === "connect.challenge") this.#challenge.resolve();
      else onEvent(frame.event, frame.payload);
    };
    this.#resetWatchdog();
  }

  async handshake(token) {
    await this.#challenge.promise;
    const hello = await this.call("connect", {
      minProtocol: PROTOCOL,
      maxProtocol: PROTOCOL,
      role: "operator",
      scopes: ["operator.admin"],
      client: { id: "codex-doctor-page", mode: "ui", version: "1", platform: "web" },
      auth: { token },
    });
    this.#timeoutMs = hello.policy.tickIntervalMs * 2.5;
    this.#resetWatchdog();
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
  #resetWatchdog() {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.close(), this.#timeoutMs);
  }
}
