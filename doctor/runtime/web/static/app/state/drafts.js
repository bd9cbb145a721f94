// What has been typed in each chat and not sent. The browser keeps it until signing out.

import { signal } from "../../vendor/ui.js";

const PREFIX = "codex-doctor.draft.";
const drafts = new Map();

class Draft {
  #name;
  /** `{text, sent?}`. `sent` is the `{message, key}` of a send that was never acknowledged. */
  #state;

  constructor(sessionKey) {
    this.#name = PREFIX + sessionKey;
    this.#state = signal(JSON.parse(localStorage.getItem(this.#name)) ?? { text: "" });
    addEventListener("storage", ({ key, newValue }) => {
      if (key === this.#name) this.#state.value = JSON.parse(newValue) ?? { text: "" };
    });
  }

  get text() {
    return this.#state.value.text;
  }

  set text(text) {
    this.#keep({ text, sent: text ? this.#state.peek().sent : undefined });
  }

  /** The key with which this very text was sent before, if it was. */
  get key() {
    const { text, sent } = this.#state.value;
    return sent?.message === text ? sent.key : null;
  }

  /** The key is kept with the draft before `deliver` gets it, so a second try repeats the first. */
  async send(deliver) {
    const sent = { message: this.text, key: this.key ?? crypto.randomUUID() };
    this.#keep({ text: sent.message, sent });
    await deliver(sent.message, sent.key);
    const { text } = this;
    this.#keep({ text: text.startsWith(sent.message) ? text.slice(sent.message.length) : text });
  }

  #keep(state) {
    this.#state.value = state;
    // Removed first, so that a draft too large to store leaves no outdated one behind.
    localStorage.removeItem(this.#name);
    try {
      if (state.text) localStorage.setItem(this.#name, JSON.stringify(state));
    } catch (error) {
      if (error.name !== "QuotaExceededError") throw error;
    }
  }
}

export function draftOf(sessionKey) {
  if (!drafts.has(sessionKey)) drafts.set(sessionKey, new Draft(sessionKey));
  return drafts.get(sessionKey);
}

export function forgetDrafts() {
  drafts.clear();
  Object.keys(localStorage).forEach((name) => name.startsWith(PREFIX) && localStorage.removeItem(name));
}
