// The dialog that confirms an archive.

import { html, useLayoutEffect, useRef, useSignal } from "../../vendor/ui.js";
import { archive, unarchive } from "../state/catalog.js";
import { go, paths } from "../state/route.js";
import { announce, Problem, useAction } from "./common.js";

export function ArchiveDialog({ hostId, row, onClose }) {
  const dialog = useRef();
  const isConfirmed = useSignal(false);
  const action = useAction(async () => {
    await archive(hostId, row.threadId);
    announce(`Archived “${row.name}”`, async () => {
      await unarchive(hostId, row);
      announce(`Restored “${row.name}”`);
    });
    go(paths.sessions);
  });
  useLayoutEffect(() => dialog.current.showModal(), []);

  return html`<dialog ref=${dialog} aria-labelledby="archive-title" onClose=${onClose}>
    <h2 id="archive-title">Archive this session?</h2>
    <p class="subject"><bdi>${row.name}</bdi></p>
    <p>
      It leaves this list and Codex's own, together with its sub-agents. Nothing is deleted, and
      you can undo it.
    </p>
    <p>We check its status first, but two things are out of our sight:</p>
    <ul>
      <li>A Codex client that we do not know of may be using it now.</li>
      <li>Any client could start a turn between our check and the archive.</li>
    </ul>
    <label class="confirm">
      <input type="checkbox" onChange=${(event) => (isConfirmed.value = event.target.checked)} />
      No other program is using this session
    </label>
    <${Problem} error=${action.error} />
    <div class="buttons">
      <button onClick=${() => dialog.current.close()}>Cancel</button>
      <button class="danger" disabled=${!isConfirmed.value} aria-busy=${action.busy}
        onClick=${action.run}>Archive</button>
    </div>
  </dialog>`;
}
