// One session: its transcript, its turn as it runs, and what can be done with it.

import { html, useEffect, useMemo, useRef, useSignal } from "../../vendor/ui.js";
import { online } from "../gateway/link.js";
import { branch, allSessions, loadedSession } from "../state/catalog.js";
import { Listing } from "../state/listing.js";
import { keepFresh } from "../state/refresh.js";
import { go, paths } from "../state/route.js";
import { keyOf, Transcript } from "../state/transcript.js";
import { Watch } from "../state/watch.js";
import { counted, isReadOnly, projectOf, sourceOf, statusOf, whyNotArchive, whyNotContinue } from "../state/format.js";
import { ArchiveDialog } from "./archive.js";
import { SessionRequests } from "./inbox.js";
import { Item } from "./items.js";
import { Empty, Icon, Loading, memo, Problem, Status, useAction, useTitle } from "./common.js";
import { Block, Scroller } from "./scroller.js";
import { Steering } from "./steering.js";

export function Session({ hostId, threadId }) {
  const found = useSession(hostId, threadId);
  const host = allSessions.hosts.value.find((each) => each.hostId === hostId);
  // A session keeps its title and its host's name when that host goes.
  const seen = useRef({}).current;
  Object.assign(seen, host && { label: host.label }, found && { title: found.row.name });
  const transcript = useMemo(() => new Transcript(hostId, threadId), []);
  const row = found?.row;
  const isRunning = row?.status === "active" && !isReadOnly(found.host);
  const watch = useWatch(hostId, threadId, isRunning, transcript);
  const draft = useSignal("");
  const isSteering = isRunning || draft.value !== "";
  const title = seen.title ?? (found === null && !host?.error ? "Unlisted session" : "Session");
  useTitle(title);
  // A revert need not change the row, so every refresh reads the end again.
  useEffect(() => keepFresh(() => transcript.newer()), [row?.updatedAt, row?.status]);

  return html`
    <header class="bar subject">
      <a class="button plain" href=${paths.sessions} aria-label="All sessions"><${Icon} name="back" /></a>
      <div>
        <h1 title=${title}><bdi>${title}</bdi></h1>
        ${found ? html`<${Facts} ...${found} watch=${watch} />` : html`<ul class="facts"><li><bdi>${seen.label}</bdi></li></ul>`}
      </div>
    </header>
    <${Pages} transcript=${transcript} watch=${watch} />
    <div class="dock">
      <${Problem} error=${watch.problem.value} />
      <${SessionRequests} hostId=${hostId} threadId=${threadId} />
      ${isSteering && html`<${Steering} watch=${watch} draft=${draft} isRunning=${isRunning} />`}
    </div>
    ${!isSteering && html`<footer class="actions">
      ${found && html`<${Actions} ...${found} />`}
      ${found === null && html`<p class="quiet">
        ${host?.error?.message ?? "This session is not in the catalog now, so it can be neither continued nor archived."}
      </p>`}
    </footer>`}`;
}

/** Reading alone subscribes to nothing. Once a turn runs, the session is followed until the view closes. */
function useWatch(hostId, threadId, isRunning, transcript) {
  const watch = useMemo(() => new Watch(hostId, threadId, () => transcript.newer()), []);
  const starts = useSignal(0);
  useEffect(() => {
    if (isRunning && !watch.isOn.value) starts.value++;
  }, [isRunning]);
  const isWanted = starts.value > 0 && online.value;
  useEffect(() => (isWanted ? watch.start() : undefined), [starts.value, isWanted]);
  return watch;
}

/** `{host, row}`; null if the catalog lacks the session; undefined until that is known. */
function useSession(hostId, threadId) {
  const loaded = loadedSession(hostId, threadId);
  const lookedUp = useSignal(undefined);
  const isMissing = !loaded && allSessions.settled.value;
  useEffect(() => {
    if (!isMissing) return;
    const listing = new Listing();
    const seek = async () => (lookedUp.value = await listing.find(hostId, threadId).catch(() => null));
    const stop = keepFresh(seek);
    return () => {
      stop();
      listing.close();
    };
  }, [isMissing]);
  return loaded ?? lookedUp.value;
}

function Facts({ host, row, watch }) {
  const tokens = watch.tokens.value;
  return html`<ul class="facts">
    <li><${Status} ...${statusOf(row)} /></li>
    ${row.cwd && html`<li title=${row.cwd}><${Icon} name="folder" /><bdi>${projectOf(row)}</bdi></li>`}
    ${row.gitBranch && html`<li><${Icon} name="branch" /><bdi>${row.gitBranch}</bdi></li>`}
    <li><bdi>${[sourceOf(row), host.label].filter(Boolean).join(" on ")}</bdi></li>
    ${tokens && html`<li title="${tokens.input} in, ${tokens.output} out">${counted(tokens.total, "token")}</li>`}
  </ul>`;
}

function Pages({ transcript, watch }) {
  const live = watch.items.value;
  // As text, so that a page is drawn again only when the turns change.
  const liveTurns = [...new Set(live.map((item) => item.turnId))].join(" ");
  const [pages, error] = [transcript.pages.value, transcript.error.value];
  const hasOlder = Boolean(transcript.cursor.value);
  const isLoading = transcript.loading.value;
  const isEmpty = !live.length && pages && !hasOlder && pages.every((page) => !page.items.length);
  const retry = () => (hasOlder ? transcript.older() : transcript.newer());
  const more = () => hasOlder && !error && transcript.older();
  return html`<${Scroller} label="Transcript" onNearTop=${more} hasOlder=${pages ? hasOlder : undefined}>
    <${Problem} error=${online.value && error}>
      <button aria-busy=${isLoading} onClick=${retry}>Try again</button>
    <//>
    ${!pages && !error && html`<${Loading} label="Loading the transcript" />`}
    ${isEmpty && html`<${Empty} title="Nothing to read"><p>Codex has no messages for this session.</p><//>`}
    ${pages && !isEmpty && !error && html`<p class="edge">
      ${hasOlder ? "Loading earlier messages…" : "Start of the session"}
    </p>`}
    <div>${pages?.map((page) => html`<${Page} key=${page.key} items=${page.items} except=${liveTurns} />`)}</div>
    <div class="block">${live.map((item) => html`<${Placed} key=${keyOf(item)} item=${item} isLive />`)}</div>
  <//>`;
}

const Page = memo(({ items, except }) => {
  const live = new Set(except.split(" "));
  const stored = items.filter((item) => !live.has(item.turnId));
  return html`<${Block}>${stored.map((item) => html`<${Placed} key=${keyOf(item)} item=${item} />`)}<//>`;
});

const Placed = memo((props) => html`<div data-place=${keyOf(props.item)}><${Item} ...${props} /></div>`);

function Actions({ host, row }) {
  const isArchiving = useSignal(false);
  const proceed = useAction(async () => go(paths.chat(await branch(host.hostId, row.threadId))));
  const offline = online.value ? null : "The gateway is not connected.";
  const noBranch = offline ?? whyNotContinue(host, row);
  const noArchive = offline ?? whyNotArchive(host, row);
  const explanation = row.sessionKey
    ? "This session has a branch. The chat there leaves the original as it is."
    : "Continuing makes a branch: a new chat that starts from these messages. The original stays as it is.";
  return html`
    <${Problem} error=${proceed.error} />
    <div class="reasons">
      <p id="about-continue">${noBranch ? html`<b>Cannot continue.</b> ${noBranch}` : explanation}</p>
      ${noArchive && html`<p id="about-archive"><b>Cannot archive.</b> ${noArchive}</p>`}
    </div>
    <div class="buttons">
      <button aria-disabled=${Boolean(noArchive)} aria-describedby=${noArchive && "about-archive"}
        onClick=${() => (isArchiving.value = !noArchive)}>
        <${Icon} name="archive" />Archive…
      </button>
      <button class="primary" aria-disabled=${Boolean(noBranch)} aria-describedby="about-continue"
        aria-busy=${proceed.busy} onClick=${() => noBranch || proceed.run()}>
        <${Icon} name=${row.sessionKey ? "chat" : "branch"} />
        ${row.sessionKey ? "Open its chat" : "Continue in a branch"}
      </button>
    </div>
    ${isArchiving.value && html`<${ArchiveDialog} hostId=${host.hostId} row=${row}
      onClose=${() => (isArchiving.value = false)} />`}`;
}
