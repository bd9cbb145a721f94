// Where the operator is. It lives in the fragment, so reloading and Back both work.

import { signal } from "../../vendor/ui.js";

export const paths = {
  sessions: "#/",
  health: "#/health",
  session: (hostId, threadId) => address("session", hostId, threadId),
  chat: (sessionKey) => address("chat", sessionKey),
};

/** `{view, path}`, and the ids that the view needs. */
export const route = signal(parse(location.hash));
addEventListener("hashchange", () => (route.value = parse(location.hash)));

export function go(path) {
  location.hash = path;
  route.value = parse(path);
}

function address(...parts) {
  return `#/${parts.map(encodeURIComponent).join("/").replaceAll("%3A", ":")}`;
}

function parse(hash) {
  const [view, first, second] = hash.split("/").slice(1).map(decoded);
  if (view === "session" && second) {
    return { view, path: paths.session(first, second), hostId: first, threadId: second };
  }
  if (view === "chat" && first) return { view, path: paths.chat(first), sessionKey: first };
  if (view === "health") return { view, path: paths.health };
  return { view: "sessions", path: paths.sessions };
}

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}
