"""The live sessions of this machine's hosts, and who is told of their changes."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from doctor.findings import DoctorError
from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.records import Thread
from doctor.runtime.app_server.wire import Json, present
from doctor.runtime.catalog.attachment import (
    Attachment,
    Change,
    DaemonChanged,
    RowChanged,
    RowRemoved,
)
from doctor.runtime.catalog.catalog import Catalog, describe_session
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.local import LocalHost
from doctor.runtime.live.inbox import Inbox
from doctor.runtime.live.watching import WATCH_EVENT, Watches
from doctor.runtime.store.audit import AuditLog
from doctor.runtime.wire.callers import WRITE, Caller, broadcast

STATUS_EVENT, REMOVED_EVENT, DAEMON_EVENT = "sessions.status", "sessions.removed", "sessions.daemon"
LIVE_EVENTS = (STATUS_EVENT, REMOVED_EVENT, DAEMON_EVENT, WATCH_EVENT)


class LiveHost(NamedTuple):
    host: LocalHost
    daemon: Attachment
    inbox: Inbox
    watches: Watches

    async def find(self, thread_id: str) -> tuple[Client, Thread]:
        """The daemon and the thread, provided that it has the thread loaded."""
        client = await self.daemon.connected()
        if client is None:
            raise CatalogError("NOT_LIVE", self.daemon.describe()["notice"])
        thread = await client.threads.read(thread_id)
        if thread.status.type == "notLoaded":
            message = "The session is not open in Codex's daemon, so its activity is unknown."
            raise CatalogError(
                "NOT_LIVE", message, "codex-doctor transcript shows what it has stored."
            )
        return client, thread


class LiveHosts:
    def __init__(self, catalog: Catalog, audit: AuditLog, callers: Collection[Caller]) -> None:
        self.on_inbox_change: Callable[[], None] = lambda: None
        self._catalog = catalog
        self._audit = audit
        self._callers = callers
        self._hosts: dict[LocalHost, LiveHost] = {}
        self._inbox_open = False

    def add(self, host: LocalHost) -> None:
        """Register a host as it is opened."""
        if daemon := host.daemon:
            inbox = Inbox(daemon, self._audit, lambda: self.on_inbox_change())
            inbox.set_open(self._inbox_open)
            self._hosts[host] = LiveHost(host, daemon, inbox, Watches(host.info.id, daemon))
            daemon.listeners.append(partial(self._announce, host))

    def all(self) -> list[LiveHost]:
        self._hosts = {host: live for host, live in self._hosts.items() if not live.daemon.closed}
        return list(self._hosts.values())

    def get(self, host_id: str) -> LiveHost:
        host = self._catalog.local_host(host_id)
        if host not in self._hosts:
            message = "That host is not attached to Codex's daemon."
            raise CatalogError("NOT_ATTACHED", message, "Start its gateway or node with --attach.")
        return self._hosts[host]

    def set_inbox_open(self, looked_at: bool) -> None:
        self._inbox_open = looked_at
        for live in self.all():
            live.inbox.set_open(looked_at)

    def is_connected(self, caller: Caller) -> bool:
        """A call can outlast its connection, and must then leave nothing behind."""
        return caller in self._callers

    def on_leave(self, caller: Caller) -> None:
        for live in self.all():
            live.watches.unwatch(caller)

    def _announce(self, host: LocalHost, change: Change) -> None:
        for event, fields in status_events(host, change):
            broadcast(self._callers, WRITE, event, {"hostId": host.info.id, **fields})


def status_events(host: LocalHost, change: Change) -> Iterator[tuple[str, Json]]:
    match change:
        case RowChanged(row):
            with suppress(DoctorError):  # The chats' database, which is reported elsewhere.
                for shown in host.with_chats([row]):
                    yield STATUS_EVENT, {"session": describe_session(host.info, shown)}
        case RowRemoved(thread_id):
            yield REMOVED_EVENT, {"threadId": thread_id}
        case DaemonChanged():
            yield DAEMON_EVENT, present({"daemon": host.describe_daemon()})
