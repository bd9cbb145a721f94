// Paired nodes, rejected devices, and the requests that wait for the operator's approval.

import { call, on } from "../gateway/link.js";
import { refreshSoon } from "./refresh.js";
import { Remote } from "./remote.js";

// A node is approved first as a device, then for the commands that it offers.
const STEPS = ["device", "node"];

export const nodes = new Remote(async () => {
  const methods = ["node.list", ...STEPS.map((step) => `${step}.pair.list`)];
  const [known, ...lists] = await Promise.all(methods.map((method) => call(method)));
  const pending = STEPS.flatMap((step, n) => lists[n].pending.map((each) => ({ ...each, step })));
  return { paired: known.nodes, pending, rejected: lists[0].rejected };
}).follow(...STEPS.flatMap((step) => [`${step}.pair.requested`, `${step}.pair.resolved`]));

/** `verdict` is "approve" or "reject". */
export function settle({ step, requestId }, verdict) {
  return call(`${step}.pair.${verdict}`, { requestId });
}

/** `verb` is "remove", "endControl" or "lift". */
export function changeNode(nodeId, verb) {
  return call(`node.pair.${verb}`, { nodeId });
}

on("node.changed", refreshSoon);
