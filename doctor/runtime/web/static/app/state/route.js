// The current route. It is kept in the URL's fragment, so reloading and Back work.

import { batch, signal } from "../../vendor/ui.js";

export const paths = {
  /** The list, with the search and the filters that it last had. */
  get sessions() {
    return withQuery("#/", listQuery.value);
  },
  health: "#/health",
  session: (hostId, threadId) => address("session", hostId, threadId),
  chat: (sessionKey) => address("chat", sessionKey),
  /** The chat or the session that a request comes from. */
  asker: ({ sessionKey, hostId, threadId }) => (sessionKey ? paths.chat(sessionKey) : paths.session(hostId, threadId)),
};

/** `{view, path}`, and the ids that the view needs. */
export const route = signal(null);
/** The query of the list's address. It is kept while another view is open. */
export const listQuery = signal({});

addEventListener("hashchange", follow);
follow();

export function go(path) {
  location.hash = path;
  follow();
}

/** What follows the "?" in the fragment. */
export function readQuery() {
  return Object.fromEntries(new URLSearchParams(location.hash.match(/\?.*/)?.[0]));
}

/** Change the address's query without adding to the history. An empty value removes its key. */
export function changeQuery(changes) {
  const { view, path } = route.peek();
  // The address changes before its event comes.
  if (parse(location.hash).path !== path) return;
  history.replaceState(null, "", withQuery(path, { ...readQuery(), ...changes }));
  if (view === "sessions") listQuery.value = readQuery();
}

function follow() {
  batch(() => {
    route.value = parse(location.hash);
    if (route.peek().view === "sessions") listQuery.value = readQuery();
  });
}

function withQuery(path, query) {
  const text = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return text ? `${path}?${text}` : path;
}

function address(...parts) {
  return `#/${parts.map(encodeURIComponent).join("/").replaceAll("%3A", ":")}`;
}

function parse(hash) {
  const [view, first, second] = hash.split("?")[0].split("/").slice(1).map(decoded);
  if (view === "session" && second) {
    return { view, path: paths.session(first, second), hostId: first, threadId: second };
  }
  if (view === "chat" && first) return { view, path: paths.chat(first), sessionKey: first };
  if (view === "health") return { view, path: paths.health };
  return { view: "sessions", path: "#/" };
}

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}
