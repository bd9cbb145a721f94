// Scrolling for transcripts and chats: opens at the end or at the address's place, follows the end
// while the reader is there, and holds still when something is added above.

import { Component, createRef, html, signal, useLayoutEffect, useRef } from "../../vendor/ui.js";
import { changeQuery, readQuery } from "../state/route.js";
import { Icon } from "./common.js";

const AT_END_PX = 40;
const NEAR_TOP_PX = 1500;
// Browsers limit how often a page may change its address.
const SAVE_MS = 150;
const PAGE_KEYS = { PageUp: -1, PageDown: 1 };

/**
 * Children with a `data-place` can be returned to. `onNearTop` asks for earlier ones, until
 * `hasOlder` is false.
 */
export class Scroller extends Component {
  #box = createRef();
  #isAtEnd = signal(true);
  #top = 0;
  #resizing = new ResizeObserver(() => this.#follow());
  /** The address's `{at, by}` until it has been reached: a place, and pixels scrolled past it. */
  #wanted = signal(readQuery().at ? readQuery() : null);
  #saving = null;
  #mounted = new AbortController();

  componentDidMount() {
    const box = this.#box.current;
    const { signal } = this.#mounted;
    this.#resizing.observe(box);
    this.#resizing.observe(box.firstElementChild);
    document.addEventListener("keydown", this.#onKeyDown, { signal });
    // Either may be about to leave this address.
    for (const name of ["click", "keydown"]) {
      addEventListener(name, () => this.#saving && this.#save(), { signal, capture: true });
    }
    this.#follow();
  }

  componentWillUnmount() {
    this.#resizing.disconnect();
    this.#mounted.abort();
    clearTimeout(this.#saving);
  }

  getSnapshotBeforeUpdate() {
    const anchor = this.#box.current.querySelector(".block");
    return { anchor, top: anchor?.getBoundingClientRect().top };
  }

  componentDidUpdate(_props, _state, { anchor, top }) {
    const shift = anchor?.isConnected ? anchor.getBoundingClientRect().top - top : 0;
    // Setting it, even to the same value, would end a smooth scroll.
    if (Math.abs(shift) >= 1) this.#box.current.scrollTop += shift;
    this.#follow();
  }

  toEnd = () => {
    this.#wanted.value = null;
    this.#isAtEnd.value = true;
    this.#follow();
    this.#save();
  };

  #follow() {
    const box = this.#box.current;
    if (this.#wanted.peek()) this.#seek();
    // The reader may have moved since the last scroll event.
    if (box.scrollTop < this.#top) this.#onScroll();
    if (this.#isAtEnd.peek()) box.scrollTop = box.scrollHeight;
    this.#onScroll();
  }

  #seek() {
    const box = this.#box.current;
    const { at, by } = this.#wanted.peek();
    const place = box.querySelector(`[data-place="${CSS.escape(at)}"]`);
    if (!place && this.props.hasOlder !== false) return this.props.onNearTop?.();
    this.#wanted.value = null;
    this.#isAtEnd.value = !place;
    if (place) box.scrollTop += this.#distanceTo(place) + (Number(by) || 0);
  }

  #distanceTo(element) {
    return element.getBoundingClientRect().top - this.#box.current.getBoundingClientRect().top;
  }

  #save = () => {
    clearTimeout(this.#saving);
    this.#saving = null;
    if (this.#wanted.peek()) return;
    const place = this.#isAtEnd.peek() ? null : this.#placeAtTop();
    const [at, by] = place ? [place.dataset.place, String(-Math.round(this.#distanceTo(place)))] : [];
    const saved = readQuery();
    if (at !== saved.at || by !== saved.by) changeQuery({ at, by });
  };

  #placeAtTop() {
    const { top } = this.#box.current.getBoundingClientRect();
    const isInSight = (element) => element.getBoundingClientRect().bottom > top;
    // Blocks come first, since measuring inside one that is out of sight would lay it out.
    const block = [...this.#box.current.querySelectorAll(".block")].find(isInSight);
    return [...(block?.querySelectorAll("[data-place]") ?? [])].find(isInSight) ??
      block?.closest("[data-place]");
  }

  #onScroll = () => {
    // The event comes a frame late, when the reader may have left.
    if (!this.#box.current) return;
    const { scrollTop, scrollHeight, clientHeight } = this.#box.current;
    // A smooth scroll up starts with small steps, which must not count as staying at the end.
    const slack = scrollTop > this.#top ? AT_END_PX : 2;
    if (scrollHeight - scrollTop - clientHeight < slack) this.#isAtEnd.value = true;
    else if (scrollTop < this.#top) this.#isAtEnd.value = false;
    if (scrollTop !== this.#top) this.#saving ??= setTimeout(this.#save, SAVE_MS);
    this.#top = scrollTop;
    if (scrollTop < NEAR_TOP_PX) this.props.onNearTop?.();
  };

  // These keys page through the conversation wherever the focus is, such as in the message box.
  #onKeyDown = (event) => {
    const box = this.#box.current;
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey || event.shiftKey;
    if (!PAGE_KEYS[event.key] || hasModifier || event.target.closest("dialog, pre, .request")) return;
    event.preventDefault();
    box.scrollTop += PAGE_KEYS[event.key] * box.clientHeight * 0.875;
    this.#onScroll();
  };

  // What the reader unfolds must stay in view, even at the end.
  #onClick = (event) => {
    if (event.target.closest("summary")) this.#isAtEnd.value = false;
  };

  render({ label, children }) {
    return html`<div class="conversation">
      <div class="scroll" role="region" aria-label=${label} tabindex="0" data-autofocus
        ref=${this.#box} onScroll=${this.#onScroll} onClick=${this.#onClick}>
        <div class="column">${children}</div>
      </div>
      <${Latest} isAtEnd=${this.#isAtEnd} wanted=${this.#wanted} onClick=${this.toEnd} />
    </div>`;
  }
}

function Latest({ isAtEnd, wanted, onClick }) {
  if (wanted.value) {
    return html`<button class="latest" aria-busy="true" onClick=${onClick}>
      Finding your place… <span class="quiet">Cancel</span>
    </button>`;
  }
  if (isAtEnd.value) return null;
  return html`<button class="latest" onClick=${onClick}><${Icon} name="down" />Latest</button>`;
}

/** A run of items. Once measured, it costs no layout or paint while it is out of sight. */
export function Block({ children }) {
  const box = useRef();
  useLayoutEffect(() => {
    const { style, offsetHeight } = box.current;
    style.containIntrinsicHeight = `auto ${box.current.getBoundingClientRect().height}px`;
    if (offsetHeight) style.contentVisibility = "auto";
  }, []);
  return html`<div class="block" ref=${box}>${children}</div>`;
}
