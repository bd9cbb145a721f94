// Which rows a search or a filter lets through, by the gateway's rules. No I/O.

export const ACTIVITIES = {
  waiting: "Waiting", active: "Active", idle: "Idle", error: "Error", unknown: "Activity unknown",
};

/** A key of ACTIVITIES. */
export function activityOf({ status, activeFlags }) {
  if (status === "active" && activeFlags?.length) return "waiting";
  return status === "notLoaded" ? "unknown" : status;
}

/** The filter that the list's address asks for. */
export function filterOf({ q = "", in: scope, status, cwd = "" }) {
  return {
    search: q.trim(),
    isFullText: scope === "messages" && q.trim() !== "",
    status: Object.hasOwn(ACTIVITIES, status) ? status : "",
    cwd: cwd.trim(),
  };
}

export function matches(row, { search, isFullText, status, cwd }) {
  const asFolder = (path) => path.replaceAll("\\", "/").replace(/\/*$/, "/");
  if (status && activityOf(row) !== status) return false;
  if (cwd && !(row.cwd && asFolder(row.cwd).startsWith(asFolder(cwd)))) return false;
  const title = row.untitled ? "" : fold(row.name);
  return isFullText || fold(search).split(/\s+/).every((word) => title.includes(word));
}

export function fold(text) {
  return text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toUpperCase().normalize("NFC");
}
