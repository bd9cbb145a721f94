// The search box and the filters above the list. Their values are kept in the address.

import { html, useEffect, useLayoutEffect, useRef, useSignal } from "../../vendor/ui.js";
import { allSessions } from "../state/catalog.js";
import { ACTIVITIES, filterOf } from "../state/filter.js";
import { projectOf } from "../state/format.js";
import { changeQuery, listQuery } from "../state/route.js";
import { Icon } from "./common.js";

const TYPING_MS = 80;
// Codex reads every session for each search of messages.
const FULL_TEXT_TYPING_MS = 400;

export function Search({ onEnter }) {
  const searched = listQuery.value.q ?? "";
  const isFullText = listQuery.value.in === "messages";
  const label = isFullText ? "Search messages" : "Search titles";
  // What has been typed and is not in the address yet, or null.
  const typed = useSignal(null);
  const timer = useRef();
  useEffect(() => () => clearTimeout(timer.current), []);

  function submit() {
    clearTimeout(timer.current);
    if (typed.value !== null) changeQuery({ q: typed.value });
    typed.value = null;
  }
  function onInput({ target }) {
    typed.value = target.value;
    clearTimeout(timer.current);
    timer.current = setTimeout(submit, isFullText ? FULL_TEXT_TYPING_MS : TYPING_MS);
  }
  function onKeyDown({ key, isComposing }) {
    if (key !== "Enter" || isComposing) return;
    submit();
    onEnter(listQuery.value);
  }
  const text = typed.value ?? searched;
  return html`<div class="search" role="search">
    <${Icon} name="search" />
    <input id="search" type="search" aria-label=${label} placeholder=${label}
      maxlength="500" autocomplete="off" spellcheck=${false} value=${text}
      onInput=${onInput} onKeyDown=${onKeyDown} />
    <select aria-label="Search in" value=${isFullText ? "messages" : ""} onChange=${choose("in")}>
      <option value="">Titles</option>
      <option value="messages">Messages</option>
    </select>
  </div>`;
}

export function chosenHost() {
  return allSessions.hosts.value.find((host) => host.hostId === listQuery.value.host)?.hostId ?? "";
}

export function Filters({ isOpen }) {
  const hosts = allSessions.hosts.value;
  const { status, cwd } = filterOf(listQuery.value);
  return html`<div id="filters" class="filters ${isOpen ? "open" : ""}">
    <select aria-label="Status" value=${status} onChange=${choose("status")}>
      <option value="">Any status</option>
      ${Object.entries(ACTIVITIES).map(([value, label]) => html`<option value=${value}>${label}</option>`)}
    </select>
    <${FolderFilter} cwd=${cwd} hosts=${hosts} />
    ${hosts.length > 1 && html`<select aria-label="Host" value=${chosenHost()} onChange=${choose("host")}>
      <option value="">All hosts</option>
      ${hosts.map(({ hostId, label }) => html`<option value=${hostId}>${label}</option>`)}
    </select>`}
  </div>`;
}

/** Takes a whole path, or the name of a folder that a loaded row has. */
function FolderFilter({ cwd, hosts }) {
  const folders = [...new Set(hosts.flatMap((host) => host.sessions.map((row) => row.cwd)))].filter(Boolean);
  const box = useRef();
  // Not a property, or each pushed row would undo what is being typed.
  useLayoutEffect(() => void (box.current.value = cwd), [cwd]);
  function onChange({ target }) {
    const typed = target.value.trim();
    const named = folders.filter((folder) => projectOf({ cwd: folder }) === typed);
    changeQuery({ cwd: named.length === 1 ? named[0] : typed });
  }
  return html`
    <input aria-label="Folder" placeholder="Any folder" list="folders" maxlength="4096" autocomplete="off"
      spellcheck=${false} title=${cwd} ref=${box} onChange=${onChange} />
    <datalist id="folders">${folders.sort().map((folder) => html`<option value=${folder} />`)}</datalist>`;
}

function choose(key) {
  return (event) => changeQuery({ [key]: event.target.value });
}
