"""One shared client for each server, started on first use and again after it is lost."""

import asyncio
import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from doctor.config.settings import CatalogHome, Connection, Rejection, Settings
from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.connect import connect
from doctor.runtime.app_server.daemon import Attached
from doctor.runtime.app_server.errors import (
    AppServerError,
    Misconfigured,
    StillStarting,
    Unavailable,
)
from doctor.runtime.app_server.threads import Threads
from doctor.runtime.app_server.wire import Json

# A server that lasted this long was not in a crash loop.
STEADY_AFTER = 30.0
# Callers sit out a pause up to this long. During a longer one they get the last error at once.
MAX_RETRY_WAIT = 0.5


def backoff(failures: int) -> float:
    """Seconds between attempts: none after one failure, then doubling from 0.25 up to 16."""
    return 0.0 if failures < 2 else 0.25 * 2.0 ** min(failures - 2, 6)


def home_connection(settings: Settings, home: CatalogHome) -> Connection | Rejection:
    """The connection to one of `sessionCatalog.homes`."""
    connection = settings.supervision
    if isinstance(connection, Rejection):
        return connection
    if connection.transport != "stdio":
        return Rejection("homes-need-stdio")
    return replace(connection, home_scope="user", codex_home=home.path)


def _server_of(connection: Connection) -> Connection:
    """The connection without the fields that do not change which server it reaches."""
    return replace(connection, home_scope=None, request_timeout=0)


def _configured(settings: Settings) -> set[Connection]:
    if not settings.plugin_active:
        return set()
    if not (settings.catalog or settings.tools):
        return _servers([settings.harness])
    endpoints = () if isinstance(settings.endpoints, Rejection) else settings.endpoints
    connections = (
        settings.harness,
        settings.supervision,
        *(endpoint.connection for endpoint in endpoints),
        *(home_connection(settings, home) for home in settings.catalog_homes),
    )
    return _servers(connections)


def _servers(connections: Iterable[Connection | Rejection]) -> set[Connection]:
    return {_server_of(each) for each in connections if isinstance(each, Connection)}


@dataclass
class _Slot:
    """One server's present state. `task` runs from an attempt until its client is released."""

    task: asyncio.Task[None] | None = None
    outcome: asyncio.Future[Client | AppServerError] | None = None
    failures: int = 0
    retry_at: float = 0.0


class Pool:
    """Shares clients: `async with Pool(live.current) as pool`. Children inherit `environ`."""

    def __init__(
        self, settings: Callable[[], Settings], environ: Mapping[str, str] = os.environ
    ) -> None:
        self._settings = settings
        self._environ = environ
        self._seen: Settings | None = None
        self._slots: dict[Connection, _Slot] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._closed = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.close()

    async def client(
        self, connection: Connection | Rejection, *, timeout: float | None = None
    ) -> Client:
        """A connected client. The deadline is the caller's alone: a start carries on past it."""
        if isinstance(connection, Rejection):
            raise Misconfigured(f"The Codex connection is not usable: {connection.reason}.")
        if self._closed:
            raise Unavailable("The runtime is shutting down.")
        pending = self._attempt(connection, self.follow_settings())
        if not pending.done():
            wait = connection.request_timeout if timeout is None else timeout
            await asyncio.wait([pending], timeout=wait)
        if not pending.done():
            raise StillStarting() if connection.transport == "stdio" else Unavailable()
        outcome = pending.result()
        if isinstance(outcome, AppServerError):
            raise type(outcome)(str(outcome), detail=outcome.detail)
        outcome.timeout = connection.request_timeout
        return outcome

    async def request(
        self,
        connection: Connection | Rejection,
        method: str,
        params: Json | None = None,
        *,
        timeout: float | None = None,
    ) -> Json:
        """One request, under one deadline that includes starting the server. Never retried."""
        began = time.monotonic()
        client = await self.client(connection, timeout=timeout)
        left = (client.timeout if timeout is None else timeout) - (time.monotonic() - began)
        return await client.request(method, params, timeout=left)

    def threads(self, connection: Connection | Rejection, timeout: float | None = None) -> Threads:
        """The typed calls, each of which connects if need be, within `timeout` by default."""
        default = timeout

        async def request(method: str, params: Json, *, timeout: float | None = None) -> Json:
            return await self.request(connection, method, params, timeout=timeout or default)

        return Threads(request)

    async def close(self) -> None:
        self._closed = True
        for server in tuple(self._slots):
            self._retire(server)
        if self._tasks:
            await asyncio.wait(self._tasks)

    def follow_settings(self) -> Settings:
        """Close the servers that the config no longer names, or has switched off."""
        settings = self._settings()
        if self._seen is not None and settings is not self._seen:
            for server in _configured(self._seen) - _configured(settings):
                self._retire(server)
        self._seen = settings
        return settings

    @property
    def is_attached(self) -> bool:
        """Whether this pool has been used to reach Codex's daemon."""
        return any(isinstance(server, Attached) for server in self._slots)

    def release(self, connection: Connection) -> None:
        self._retire(_server_of(connection))

    def _retire(self, server: Connection) -> None:
        slot = self._slots.pop(server, None)
        if slot and slot.task:
            slot.task.cancel()

    def _attempt(
        self, connection: Connection, settings: Settings
    ) -> asyncio.Future[Client | AppServerError]:
        """The attempt that is under way or still stands, else a new one."""
        slot = self._slots.setdefault(_server_of(connection), _Slot())
        if slot.outcome:
            if not slot.outcome.done():
                return slot.outcome
            last = slot.outcome.result()
            if isinstance(last, Client) and not last.closed:
                return slot.outcome
            if slot.retry_at - time.monotonic() > MAX_RETRY_WAIT:
                if isinstance(last, Client):
                    raise Unavailable("The Codex App Server keeps stopping.")
                return slot.outcome
        outcome = slot.outcome = asyncio.get_running_loop().create_future()
        task = asyncio.create_task(self._run(connection, settings, slot, outcome, slot.task))
        slot.task = task
        self._tasks.add(task)
        task.add_done_callback(partial(self._forget, outcome))
        return outcome

    async def _run(
        self,
        connection: Connection,
        settings: Settings,
        slot: _Slot,
        outcome: asyncio.Future[Client | AppServerError],
        previous: asyncio.Task[None] | None,
    ) -> None:
        if previous:
            await asyncio.wait([previous])
        await asyncio.sleep(slot.retry_at - time.monotonic())
        try:
            client = await connect(connection, settings, self._environ)
        except AppServerError as error:
            outcome.set_result(error)
        else:
            outcome.set_result(client)
            began = time.monotonic()
            try:
                await client.wait_closed()
            finally:
                await client.close()
            if time.monotonic() - began > STEADY_AFTER:
                slot.failures = 0
        slot.failures += 1
        slot.retry_at = time.monotonic() + backoff(slot.failures)

    def _forget(
        self, outcome: asyncio.Future[Client | AppServerError], task: asyncio.Task[None]
    ) -> None:
        self._tasks.discard(task)
        if not outcome.done():
            outcome.set_result(Unavailable("The connection was closed before it was ready."))
