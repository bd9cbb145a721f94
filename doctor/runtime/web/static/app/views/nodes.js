// Pairing requests, paired nodes and rejected devices, shown in the Health view.

import { html, useLayoutEffect, useRef, useSignal } from "../../vendor/ui.js";
import { changeNode, nodes, settle } from "../state/nodes.js";
import { escapeInvisible } from "../state/format.js";
import { announce, Decision, Icon, Problem, Status, useAction } from "./common.js";

const COMMANDS = new Map([
  ["codex.appServer.threads.list.v1", "List its Codex sessions"],
  ["codex.appServer.thread.turns.list.v1", "Read its transcripts"],
  ["doctor.control.archive.v1", "Archive its sessions"],
  ["doctor.control.chats.v1", "Continue its sessions, and allow commands there"],
  ["doctor.control.live.v1", "Watch, answer, steer and stop its running sessions"],
]);
const CONTROL = { approved: "Control is on", pending: "Control awaits approval", rejected: "Control is rejected" };

export function PendingNodes() {
  const pending = nodes.data.value?.pending ?? [];
  return pending.map((request) => html`<${Pending} key=${request.requestId} request=${request} />`);
}

function Pending({ request }) {
  const { step, control, deviceId, nodeId, displayName, platform, remoteIp, commands = [] } = request;
  const action = useAction((verdict) => settle(request, verdict));
  const name = escapeInvisible(displayName || "A node");
  const [asks, stage, what] =
    step === "device" ? ["asks to pair", "Step 1 of 2", "device"]
    : control ? ["offers control", "Optional", "control"]
    : ["offers these commands", "Step 2 of 2", "commands"];
  return html`<section class="request" aria-label="Request from ${name}">
    <h2>
      <${Icon} name="warning" />
      <span><bdi>${name}</bdi> ${asks}</span>
      <span class="tag">${stage}</span>
    </h2>
    ${step === "device"
      ? html`<p>Any machine can give itself a name. Check that this id is the one that the node printed.</p>`
      : html`<ul>${commands.map((command) => html`<li>
          ${COMMANDS.get(command)} <code class="quiet">${escapeInvisible(command)}</code>
        </li>`)}</ul>`}
    ${control && html`<p>Its sessions can be read whatever you decide.</p>`}
    <p><code>${deviceId ?? nodeId}</code></p>
    <${Problem} error=${action.error} />
    <div class="buttons">
      <p class="quiet"><bdi>${[platform, remoteIp].filter(Boolean).join(" · ")}</bdi></p>
      <${Decision} action=${action} value="reject">Reject<//>
      <${Decision} action=${action} value="approve" class="primary">Approve ${what}<//>
    </div>
  </section>`;
}

export function PairedNodes() {
  const { paired = [], rejected = [] } = nodes.data.value ?? {};
  return html`<section class="nodes" aria-label="Nodes">
    <h2>Nodes</h2>
    <${Problem} error=${nodes.error.value} />
    ${paired.length + rejected.length > 0 && html`<dl class="sheet">
      ${paired.map((node) => html`<${Paired} key=${node.nodeId} node=${node} />`)}
      ${rejected.map((device) => html`<${Rejected} key=${device.deviceId} device=${device} />`)}
    </dl>`}
    <${HowToPair} isFirst=${nodes.data.value && !paired.length} />
  </section>`;
}

function Entry({ id, name, status, note, action, children }) {
  return html`<div role="group" aria-label=${name}>
    <dt><bdi>${name}</bdi></dt>
    <dd>
      <p><${Status} ...${status} /> <code class="quiet">${id.slice(0, 16)}</code> <span class="quiet">${note}</span></p>
      <div class="buttons">${children}</div>
      <${Problem} error=${action.error} />
    </dd>
  </div>`;
}

function Paired({ node }) {
  const action = useAction((verb) => changeNode(node.nodeId, verb));
  const isRemoving = useSignal(false);
  const name = escapeInvisible(node.label);
  return html`<${Entry} id=${node.nodeId} name=${name} status=${stateOf(node)} note=${CONTROL[node.control]} action=${action}>
    ${node.control === "approved" && html`<${Decision} action=${action} value="endControl">End control<//>`}
    ${node.rejectedCommands.length > 0 && html`<${Decision} action=${action} value="lift">Lift rejection<//>`}
    <button onClick=${() => (isRemoving.value = true)}>Remove…</button>
    ${isRemoving.value && html`<${RemoveDialog} id=${node.nodeId} name=${name} onClose=${() => (isRemoving.value = false)} />`}
  <//>`;
}

function Rejected({ device }) {
  const action = useAction((verb) => changeNode(device.deviceId, verb));
  return html`<${Entry} id=${device.deviceId} name=${escapeInvisible(device.displayName)}
    status=${{ label: "Rejected", tone: "idle" }} note=${device.remoteIp} action=${action}>
    <${Decision} action=${action} value="lift">Lift rejection<//>
  <//>`;
}

function RemoveDialog({ id, name, onClose }) {
  const dialog = useRef();
  const action = useAction(async () => {
    await changeNode(id, "remove");
    announce(`Removed “${name}”`);
  });
  useLayoutEffect(() => dialog.current.showModal(), []);
  return html`<dialog ref=${dialog} aria-labelledby="remove-title" onClose=${onClose}>
    <h2 id="remove-title">Remove this node?</h2>
    <p class="subject"><bdi>${name}</bdi></p>
    <p>It is disconnected at once, and must be paired again to come back. Its chats stay readable.</p>
    <${Problem} error=${action.error} />
    <div class="buttons">
      <button onClick=${() => dialog.current.close()}>Cancel</button>
      <button class="danger" aria-busy=${action.busy} onClick=${action.run}>Remove</button>
    </div>
  </dialog>`;
}

function HowToPair({ isFirst }) {
  return html`<details open=${isFirst}>
    <summary>Pair a machine</summary>
    <ol>
      <li>Start the gateway so that the machine can reach it. It prints a URL for nodes.
        <pre tabindex="0">codex-doctor serve --listen ADDRESS</pre></li>
      <li>On the gateway's machine, print the token for new nodes.
        <pre tabindex="0">codex-doctor nodes token</pre></li>
      <li>On the other machine, start the node. Add <code>--allow-control</code> to continue, answer
        and archive its sessions from here.
        <pre tabindex="0">CODEX_DOCTOR_TOKEN=TOKEN codex-doctor node --url URL</pre></li>
      <li>Approve its requests at the top of this page.</li>
    </ol>
  </details>`;
}

function stateOf({ connected, approvalState, commands }) {
  if (approvalState !== "approved" && !commands.length) return { label: "Commands not approved", tone: "warning" };
  if (!connected) return { label: "Offline", tone: "error" };
  return commands.length
    ? { label: "Connected", tone: "ok" }
    : { label: "Connected, with its catalog off", tone: "idle" };
}
