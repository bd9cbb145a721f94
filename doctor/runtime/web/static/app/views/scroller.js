// A conversation's scrolling: it opens at the end, follows the end while the reader is there, and
// holds still when something is added above.

import { Component, createRef, html, signal, useLayoutEffect, useRef } from "../../vendor/ui.js";
import { Icon } from "./parts.js";

const AT_END_PX = 40;
const NEAR_TOP_PX = 1500;

export class Scroller extends Component {
  #box = createRef();
  #isAtEnd = signal(true);
  #top = 0;
  #resizing = new ResizeObserver(() => this.#follow());

  componentDidMount() {
    const box = this.#box.current;
    this.#resizing.observe(box);
    this.#resizing.observe(box.firstElementChild);
    this.#follow();
  }

  componentWillUnmount() {
    this.#resizing.disconnect();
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
    this.#isAtEnd.value = true;
    this.#follow();
  };

  #follow() {
    const box = this.#box.current;
    // The reader may have moved since the last scroll event.
    if (box.scrollTop < this.#top) this.#onScroll();
    if (this.#isAtEnd.peek()) box.scrollTop = box.scrollHeight;
    this.#onScroll();
  }

  #onScroll = () => {
    // The event comes a frame late, when the reader may have left.
    if (!this.#box.current) return;
    const { scrollTop, scrollHeight, clientHeight } = this.#box.current;
    if (scrollHeight - scrollTop - clientHeight < AT_END_PX) this.#isAtEnd.value = true;
    else if (scrollTop < this.#top) this.#isAtEnd.value = false;
    this.#top = scrollTop;
    if (scrollTop < NEAR_TOP_PX) this.props.onNearTop?.();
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
      <${Latest} isAtEnd=${this.#isAtEnd} onClick=${this.toEnd} />
    </div>`;
  }
}

function Latest({ isAtEnd, onClick }) {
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
