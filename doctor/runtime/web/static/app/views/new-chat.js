// The button and the dialog that start an ordinary chat.

import { html, useLayoutEffect, useRef, useSignal } from "../../vendor/ui.js";
import { call, online } from "../gateway/link.js";
import { go, paths } from "../state/route.js";
import { Icon, Problem, useAction } from "./common.js";

export function NewChat({ cwd = "", ...rest }) {
  const isOpen = useSignal(false);
  return html`
    <button type="button" disabled=${!online.value} onClick=${() => (isOpen.value = true)} ...${rest}>
      <${Icon} name="chat" />New chat
    </button>
    ${isOpen.value && html`<${Dialog} cwd=${cwd} onClose=${() => (isOpen.value = false)} />`}`;
}

function Dialog({ cwd, onClose }) {
  const dialog = useRef();
  const start = useAction(async (folder) => {
    const { key } = await call("sessions.create", { cwd: folder });
    // On a phone the sidebar is a popover, which would cover the chat.
    dialog.current?.closest(":popover-open")?.hidePopover();
    dialog.current?.close();
    go(paths.chat(key));
  });
  useLayoutEffect(() => dialog.current.showModal(), []);
  function submit(event) {
    event.preventDefault();
    start.run(new FormData(event.target).get("folder").trim());
  }

  return html`<dialog ref=${dialog} aria-labelledby="new-chat-title" onClose=${onClose}>
    <form class="new-chat" onSubmit=${submit}>
      <h2 id="new-chat-title">Start an ordinary chat</h2>
      <p>It begins empty, and its model and thread are yours to change.</p>
      <label>
        Folder on the gateway's machine
        <input name="folder" defaultValue=${cwd} placeholder="The default workspace"
          autocapitalize="off" spellcheck=${false} />
      </label>
      <${Problem} error=${start.error} />
      <div class="buttons">
        <button type="button" onClick=${() => dialog.current.close()}>Cancel</button>
        <button class="primary" aria-busy=${start.busy}>Start</button>
      </div>
    </form>
  </dialog>`;
}
