// A value fetched from the gateway, and fetched again on refreshes and events.

import { signal } from "../../vendor/ui.js";
import { on } from "../gateway/link.js";
import { Disconnected } from "../gateway/socket.js";
import { keepFresh } from "./refresh.js";

export class Remote {
  /** Null until the first answer. */
  data = signal(null);
  error = signal(null);
  loading = signal(false);
  #fetch;
  #isOutdated = false;

  constructor(fetch) {
    this.#fetch = fetch;
  }

  follow(...events) {
    keepFresh(this.reload);
    events.forEach((name) => on(name, this.reload));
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
}
