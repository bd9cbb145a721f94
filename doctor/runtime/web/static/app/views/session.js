// One stored session: its transcript, and what can be done with it.

import { html, useEffect, useMemo, useSignal } from "../../vendor/ui.js";
import { online } from "../gateway/link.js";
import { branch, everything, loadedSession } from "../state/catalog.js";
import { Listing } from "../state/listing.js";
import { keepFresh } from "../state/refresh.js";
import { go, paths } from "../state/route.js";
import { keyOf, Transcript } from "../state/transcript.js";
import { projectOf, sourceOf, statusOf, whyNotArchive, whyNotContinue } from "../state/words.js";
import { ArchiveDialog } from "./archive.js";
import { Item } from "./items.js";
import { Empty, Icon, Loading, memo, Problem, Status, useAction, useTitle } from "./parts.js";
import { Block, Scroller } from "./scroller.js";

export function Session({ hostId, threadId }) {
  const found = useSession(hostId, threadId);
  const transcript = useMemo(() => new Transcript(hostId, threadId), []);
  const row = found?.row;
  const title = row?.name ?? (found === null ? "Unlisted session" : "Session");
  useTitle(title);
  useEffect(() => {
    if (online.value) transcript.newer();
  }, [online.value, row?.updatedAt, row?.status]);

  return html`
    <header class="bar subject">
      <a class="button plain" href=${paths.sessions} aria-label="All sessions"><${Icon} name="back" /></a>
      <div>
        <h1 title=${title}><bdi>${title}</bdi></h1>
        ${found ? html`<${Facts} ...${found} />` : html`<ul class="facts" />`}
      </div>
    </header>
    <${Pages} transcript=${transcript} />
    <footer class="actions">
      ${found && html`<${Actions} ...${found} />`}
      ${found === null && html`<p class="quiet">
        This session is not in the catalog now, so it can be neither continued nor archived.
      </p>`}
    </footer>`;
}

/** `{host, row}`; null if the catalog lacks the session; undefined until that is known. */
function useSession(hostId, threadId) {
  const loaded = loadedSession(hostId, threadId);
  const sought = useSignal(undefined);
  const isMissing = !loaded && everything.settled.value;
  useEffect(() => {
    if (!isMissing) return;
    const listing = new Listing();
    const seek = async () => (sought.value = await listing.find(hostId, threadId).catch(() => null));
    const stop = keepFresh(seek);
    return () => {
      stop();
      listing.close();
    };
  }, [isMissing]);
  return loaded ?? sought.value;
}

function Facts({ host, row }) {
  return html`<ul class="facts">
    <li><${Status} ...${statusOf(row)} /></li>
    ${row.cwd && html`<li title=${row.cwd}><${Icon} name="folder" /><bdi>${projectOf(row)}</bdi></li>`}
    ${row.gitBranch && html`<li><${Icon} name="branch" /><bdi>${row.gitBranch}</bdi></li>`}
    <li><bdi>${[sourceOf(row), host.label].filter(Boolean).join(" on ")}</bdi></li>
  </ul>`;
}

function Pages({ transcript }) {
  const [pages, error] = [transcript.pages.value, transcript.error.value];
  const hasOlder = Boolean(transcript.cursor.value);
  const isLoading = transcript.loading.value;
  const isEmpty = pages && !hasOlder && pages.every((page) => !page.items.length);
  const retry = () => (hasOlder ? transcript.older() : transcript.newer());
  const more = () => hasOlder && !error && transcript.older();
  return html`<${Scroller} label="Transcript" onNearTop=${more}>
    <${Problem} error=${online.value && error}>
      <button aria-busy=${isLoading} onClick=${retry}>Try again</button>
    <//>
    ${!pages && !error && html`<${Loading} label="Loading the transcript" />`}
    ${isEmpty && html`<${Empty} title="Nothing to read"><p>Codex has no messages for this session.</p><//>`}
    ${pages && !isEmpty && !error && html`<p class="edge">
      ${hasOlder ? "Loading earlier messages…" : "Start of the session"}
    </p>`}
    <div>${pages?.map((page) => html`<${Page} key=${page.key} items=${page.items} />`)}</div>
  <//>`;
}

const Page = memo(({ items }) => html`<${Block}>
  ${items.map((item) => html`<${Item} key=${keyOf(item)} item=${item} />`)}
<//>`);

function Actions({ host, row }) {
  const isArchiving = useSignal(false);
  const proceed = useAction(async () => go(paths.chat(await branch(host.hostId, row.threadId))));
  const offline = online.value ? null : "The gateway is not connected.";
  const noBranch = offline ?? whyNotContinue(host, row);
  const noArchive = offline ?? whyNotArchive(host, row);
  const promise = row.sessionKey
    ? "This session has a branch. The chat there leaves the original as it is."
    : "Continuing makes a branch: a new chat that starts from these messages. The original stays as it is.";
  return html`
    <${Problem} error=${proceed.error} />
    <div class="reasons">
      <p id="about-continue">${noBranch ? html`<b>Cannot continue.</b> ${noBranch}` : promise}</p>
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
