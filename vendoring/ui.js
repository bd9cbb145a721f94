// What every view needs.
import htm from "htm";
import { h } from "preact";

export { batch, computed, effect, signal, untracked, useComputed, useSignal } from "@preact/signals";
export { Component, createRef, render } from "preact";
export { useEffect, useId, useLayoutEffect, useMemo, useRef } from "preact/hooks";
export const html = htm.bind(h);
