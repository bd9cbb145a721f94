// Says which other client answers a chat's requests, and offers to take over.

import { html } from "../../vendor/ui.js";
import { otherHolder, takeOver } from "../state/leases.js";
import { Icon, Problem, useAction } from "./common.js";

export function Holder({ sessionKey }) {
  const action = useAction(() => takeOver(sessionKey));
  const other = otherHolder(sessionKey);
  if (!other) return null;
  return html`<div class="note info" role="status">
      <${Icon} name="info" />
      <p><bdi>${other.holder}</bdi> ${other.wasTaken ? "has taken over" : "answers"} this chat's requests.</p>
      <button aria-busy=${action.busy} onClick=${() => action.run()}>Take over</button>
    </div>
    <${Problem} error=${action.error} />`;
}
