// Which client answers each chat's approvals and questions.

import { signal } from "../../vendor/ui.js";
import { call, on } from "../gateway/link.js";
import { Remote } from "./remote.js";

const leases = new Remote(async () => (await call("chat.lease.list")).leases).follow("chat.lease");
/** By chat, the fence under which another client took it from this one. */
const losses = signal({});

on("chat.lease", ({ sessionKey, fence, lost }) => lost && (losses.value = { ...losses.value, [sessionKey]: fence }));

function leaseOf(sessionKey) {
  return leases.data.value?.find((each) => each.sessionKey === sessionKey);
}

/** `{holder, wasTaken}` while another client holds the chat. */
export function otherHolder(sessionKey) {
  const lease = leaseOf(sessionKey);
  return lease && !lease.yours ? { holder: lease.holder, wasTaken: losses.value[sessionKey] === lease.fence } : null;
}

/** An answer that names it is refused if the chat has changed hands meanwhile. */
export function fenceOf(sessionKey) {
  return leaseOf(sessionKey)?.fence;
}

export async function takeOver(sessionKey) {
  await call("chat.takeOver", { sessionKey });
  await leases.reload();
}
