// Browser notifications of new requests, once the operator has asked for them.

import { effect, signal } from "../../vendor/ui.js";
import { keyOf, requests } from "./inbox.js";
import { go, paths } from "./route.js";

const MUTED_KEY = "codex-doctor.muted";

/** "on", "off", or null where the browser has none or blocks them. */
export const notifications = signal(current());

export async function toggleNotifications() {
  const wasOn = notifications.value === "on";
  if (!wasOn) await Notification.requestPermission();
  localStorage.setItem(MUTED_KEY, wasOn ? "yes" : "");
  notifications.value = current();
}

function current() {
  const permission = globalThis.Notification?.permission ?? "denied";
  if (permission === "denied") return null;
  return permission === "granted" && !localStorage.getItem(MUTED_KEY) ? "on" : "off";
}

// For each waiting request, its notification or null.
const known = new Map();

effect(() => {
  const waiting = new Map(requests.value?.map((request) => [keyOf(request), request]));
  for (const [key, notification] of known) {
    if (waiting.has(key)) continue;
    notification?.close();
    known.delete(key);
  }
  for (const [key, request] of waiting) {
    if (!known.has(key)) known.set(key, current() === "on" && !document.hasFocus() ? notify(request) : null);
  }
});

/** The command is left out, since a locked screen may show this. */
function notify(request) {
  const body = [request.title, request.hostLabel].filter(Boolean).join(" on ");
  try {
    const notification = new Notification(request.session, { body, tag: keyOf(request) });
    notification.onclick = () => {
      focus();
      go(paths.asker(request));
    };
    return notification;
  } catch {
    // Chrome on Android grants the permission, but shows them only from a service worker.
    notifications.value = null;
    return null;
  }
}
