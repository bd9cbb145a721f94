// Where the pointer is, so that what lies under it, or above that, can be held still.

import { computed, signal, useRef } from "../../vendor/ui.js";

// A finger gives no warning, so things hold still for a moment after each touch.
const TOUCH_MS = 2000;

/** The `data-zone` that the pointer was last moved in, or null. */
export const zone = signal(null);
export const isInSidebar = computed(() => zone.value === "sidebar");

let timer;

function enter({ target, pointerType }) {
  zone.value = target.closest?.("[data-zone]")?.dataset.zone ?? null;
  clearTimeout(timer);
  if (pointerType === "touch") timer = setTimeout(leave, TOUCH_MS);
}

export function leave() {
  zone.value = null;
}

// Not "pointerover", which also comes when the page is drawn under a pointer that nobody is using.
addEventListener("pointermove", enter);
addEventListener("pointerdown", enter);
document.documentElement.addEventListener("pointerleave", (event) => event.pointerType === "touch" || leave());
addEventListener("blur", leave);

/** `value`, or while `isHeld`, `keep(the last result)`. A change in `basis` starts afresh. */
export function useHeld(value, isHeld, keep, basis = []) {
  const last = useRef();
  const isKept = isHeld && last.current?.basis.every((each, n) => each === basis[n]);
  last.current = { value: isKept ? keep(last.current.value) : value, basis };
  return last.current.value;
}
