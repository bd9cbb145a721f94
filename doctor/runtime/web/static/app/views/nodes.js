// Nodes on the health page: those that ask to be let in, and those that are.

import { html } from "../../vendor/ui.js";
import { nodes, settle } from "../state/nodes.js";
import { spelledOut } from "../state/words.js";
import { Decision, Icon, Problem, Status, useAction } from "./parts.js";

const COMMANDS = new Map([
  ["codex.appServer.threads.list.v1", "List its Codex sessions"],
  ["codex.appServer.thread.turns.list.v1", "Read its transcripts"],
]);

export function PendingNodes() {
  const pending = nodes.data.value?.pending ?? [];
  return pending.map((request) => html`<${Pending} key=${request.requestId} request=${request} />`);
}

function Pending({ request }) {
  const { step, deviceId, nodeId, displayName, platform, remoteIp, commands = [] } = request;
  const action = useAction((verdict) => settle(request, verdict));
  const name = spelledOut(displayName || "A node");
  const isDevice = step === "device";
  return html`<section class="request" aria-label="Request from ${name}">
    <h2>
      <${Icon} name="warning" />
      <span><bdi>${name}</bdi> ${isDevice ? "asks to pair" : "offers these commands"}</span>
      <span class="tag">Step ${isDevice ? 1 : 2} of 2</span>
    </h2>
    ${isDevice
      ? html`<p>Any machine can give itself a name. Check that this id is the one that the node printed.</p>`
      : html`<ul>${commands.map((command) => html`<li>
          ${COMMANDS.get(command)} <code class="quiet">${spelledOut(command)}</code>
        </li>`)}</ul>`}
    <p><code>${deviceId ?? nodeId}</code></p>
    <${Problem} error=${action.error} />
    <div class="buttons">
      <p class="quiet"><bdi>${[platform, remoteIp].filter(Boolean).join(" · ")}</bdi></p>
      <${Decision} action=${action} value="reject">Reject<//>
      <${Decision} action=${action} value="approve" class="primary">
        ${isDevice ? "Approve device" : "Approve commands"}
      <//>
    </div>
  </section>`;
}

export function PairedNodes() {
  const paired = nodes.data.value?.paired ?? [];
  return html`<section>
    <h2>Nodes</h2>
    <${Problem} error=${nodes.error.value} />
    ${paired.length
      ? html`<dl class="sheet">${paired.map((node) => html`<div key=${node.nodeId}>
          <dt><bdi>${node.displayName}</bdi></dt>
          <dd><${Status} ...${stateOf(node)} /> <code class="quiet">${node.nodeId.slice(0, 12)}</code></dd>
        </div>`)}</dl>`
      : html`<p class="quiet">
          None yet. Run <code>codex-doctor node</code> on another machine, and its request appears here.
        </p>`}
  </section>`;
}

function stateOf({ connected, approvalState, commands }) {
  if (approvalState !== "approved") return { label: "Commands not approved", tone: "warning" };
  if (!connected) return { label: "Offline", tone: "error" };
  return commands.length
    ? { label: "Connected", tone: "ok" }
    : { label: "Connected, with its catalog off", tone: "idle" };
}
