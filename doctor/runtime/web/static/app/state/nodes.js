// Paired nodes, and those that wait for the operator's approval.

import { call, on } from "../gateway/link.js";
import { refreshSoon } from "./refresh.js";
import { Remote } from "./remote.js";

// A node is approved twice: first as a device, then for the commands that it offers.
const STEPS = ["device", "node"];

export const nodes = new Remote(async () => {
  const pendingAt = async (step) =>
    (await call(`${step}.pair.list`)).pending.map((request) => ({ ...request, step }));
  const [known, ...pending] = await Promise.all([call("node.list"), ...STEPS.map(pendingAt)]);
  return { paired: known.nodes, pending: pending.flat() };
}).follow(...STEPS.flatMap((step) => [`${step}.pair.requested`, `${step}.pair.resolved`]));

/** `verdict` is "approve" or "reject". */
export function settle({ step, requestId }, verdict) {
  return call(`${step}.pair.${verdict}`, { requestId });
}

on("node.changed", refreshSoon);
