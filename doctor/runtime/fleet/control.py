"""Calls methods on a node that offers control, taking the lease and keeping the audit log."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import NamedTuple

from doctor.config.settings import Settings
from doctor.config.tightening import limit_of
from doctor.findings import DoctorError
from doctor.runtime.catalog.archiving import UNRECORDED, InDoubt
from doctor.runtime.catalog.claims import canonical_id
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.hosts import LOCAL_HOST_ID
from doctor.runtime.fleet.fleet import Fleet
from doctor.runtime.fleet.node_host import OFFLINE_HINT, READ_SECONDS, host_id_of
from doctor.runtime.fleet.node_link import NodeLink
from doctor.runtime.fleet.replies import result_in, thread_id_in
from doctor.runtime.store.audit import REFUSED, REQUESTED, AuditLog
from doctor.runtime.wire.callers import APPROVALS, WRITE, Caller, actor_of
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import COMMAND_OF, TAKE_LEASE, action_of

LEASE_SECONDS = 5.0
ITSELF = {"name": "codex-doctor", "address": "the gateway", "scopes": [WRITE, APPROVALS]}


class NodeAway(CatalogError):
    """The call was not sent."""


class Action(NamedTuple):
    """A call that changes something on a node."""

    node_id: str
    thread_id: str
    method: str
    params: Json
    # From `describe_caller`.
    caller: Json
    # For the audit log.
    chat_key: str | None = None
    subject: str | None = None


def describe_caller(caller: Caller) -> Json:
    scopes = [scope for scope in (WRITE, APPROVALS) if caller.identity.holds(scope)]
    return {"name": caller.identity.name, "address": caller.address, "scopes": scopes}


class NodeControl:
    def __init__(self, fleet: Fleet, audit: AuditLog, settings: Callable[[], Settings]) -> None:
        self.fleet = fleet
        # Gets a chat's key and an answer's fence, and raises if that is no longer the newest.
        self.check_fence: Callable[[str, int], None] = lambda key, fence: None
        self._audit = audit
        self._settings = settings
        self._tasks: set[asyncio.Task[None]] = set()

    async def call(
        self,
        node_id: str,
        method: str,
        params: Json,
        *,
        seconds: float = READ_SECONDS,
        **envelope: object,
    ) -> Json:
        """Raises NodeAway, InDoubt, or the node's refusal."""
        command = COMMAND_OF[method]
        link = self._link(node_id, command)
        return await self._invoke(link, command, method, params, seconds, envelope)

    async def perform(self, action: Action, on_sending: Callable[[], None] = lambda: None) -> Json:
        """Record the intent before the action, and the outcome after it if that is known."""
        if (name := action_of(action.method, action.params)) is None:
            return await self._leased(action, on_sending)
        try:
            entry = self._record(action, name + REQUESTED)
        except DoctorError as error:
            message = f"Nothing was done, since it could not be recorded. {error.finding.message}"
            raise CatalogError(UNRECORDED, message, error.finding.hint) from error
        try:
            result = await self._leased(action, on_sending)
        except InDoubt:
            raise
        except CatalogError as error:
            with suppress(DoctorError):
                self._audit.settle(entry, name + REFUSED, error.reason)
            raise
        # If this fails the intent stands, which is still true. The caller must learn the outcome.
        with suppress(DoctorError):
            # Only the node can complete the start of an archived session's id.
            whole = thread_id_in(result) if name == "unarchive" else None
            self._audit.settle(entry, name, thread_id=whole)
        return result

    def record_unsent(self, action: Action, reason: str) -> None:
        self._record(action, f"{action_of(action.method, action.params)}{REFUSED}", reason)

    def start(self, work: Coroutine[None, None, object]) -> None:
        """Run what nobody waits for. It is tried again when the node reconnects, or not needed."""

        async def run() -> None:
            with suppress(CatalogError, DoctorError):
                await work

        self._tasks.add(task := asyncio.create_task(run()))
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: work.close())

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _record(self, action: Action, name: str, outcome: str = "ok") -> int:
        actor = actor_of(action.caller["name"], action.caller["address"])
        about = action.chat_key, canonical_id(action.thread_id), action.subject
        return self._audit.record(actor, name, *about, host_id_of(action.node_id), outcome)

    async def _leased(self, action: Action, on_sending: Callable[[], None]) -> Json:
        """Take the thread's lease, and make the call under it on the same connection."""
        command = COMMAND_OF[action.method]
        link, thread = self._link(action.node_id, command), {"threadId": action.thread_id}
        try:
            lease = await self._invoke(link, command, TAKE_LEASE, thread, LEASE_SECONDS, {})
        except InDoubt as error:
            raise NodeAway(error.reason, "The node does not answer. Nothing was sent.") from None
        if self._link(action.node_id, command) is not link:
            raise offline()
        if action.chat_key and (fence := action.params.get("fence")):
            self.check_fence(action.chat_key, fence)
        on_sending()
        envelope = {"lease": lease, "caller": action.caller}
        seconds = READ_SECONDS - LEASE_SECONDS
        return await self._invoke(link, command, action.method, action.params, seconds, envelope)

    def _link(self, node_id: str, command: str) -> NodeLink:
        if link := self.fleet.link_for(node_id, command):
            return link
        raise offline()

    async def _invoke(
        self, link: NodeLink, command: str, method: str, params: Json, seconds: float, more: Json
    ) -> Json:
        # The fence of a chat's approvals is the gateway's own affair.
        given = {k: v for k, v in params.items() if v is not None and k != "fence"}
        given |= {"hostId": LOCAL_HOST_ID} if "hostId" in params else {}
        limit = limit_of(self._settings())._asdict()
        call = {"method": method, "params": given, "limit": limit, "caller": ITSELF, **more}
        try:
            async with asyncio.timeout(seconds):
                result = await link.invoke(command, call, seconds)
        except TimeoutError:
            raise _in_doubt("HOST_TIMEOUT", "The node did not answer in time") from None
        if result is None:
            raise _in_doubt("NODE_OFFLINE", "The node left before it had answered")
        return result_in(result)


def offline() -> NodeAway:
    return NodeAway("NODE_OFFLINE", "The node is not connected. Nothing was sent.", OFFLINE_HINT)


def _in_doubt(reason: str, cause: str) -> InDoubt:
    hint = "Look before you try again. The node's own audit log has the outcome."
    return InDoubt(reason, f"{cause}, so the request may or may not have taken effect.", hint)
