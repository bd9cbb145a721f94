"""Checks that the settings allow a tool call.

The settings are consulted again before every request and before the result is released, so that
access withdrawn while a call waits on a slow server is withdrawn from that call too.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import TypeVar

from doctor.config.settings import Connection, Endpoint, Rejection, Settings
from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.daemon import attached_to, daemon_is_running
from doctor.runtime.app_server.errors import AppServerError, Misconfigured, TimedOut
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.app_server.threads import Threads
from doctor.runtime.app_server.wire import Json
from doctor.runtime.tools.errors import DISABLED, NO_TARGET, ToolRefusal
from doctor.runtime.tools.specs import Policy

T = TypeVar("T")

# Well inside the minute that MCP clients commonly give a whole call.
ENDPOINT_DEADLINE = 15.0
_LEGACY_PREFIX = "OPENCLAW_CODEX_SUPERVISOR_"


def with_legacy_policies(settings: Settings, environ: Mapping[str, str]) -> Settings:
    """Apply the legacy variables, for the MCP server alone. They cannot enable supervision."""

    def granted(name: str) -> bool:
        return settings.tools and environ.get(_LEGACY_PREFIX + name) == "1"

    return replace(
        settings,
        allow_raw_transcripts=settings.allow_raw_transcripts or granted("ALLOW_RAW_TRANSCRIPTS"),
        allow_write_controls=settings.allow_write_controls or granted("ALLOW_WRITE_CONTROLS"),
    )


def with_daemons(settings: Settings) -> Settings:
    """Each stdio endpoint leads to its home's daemon, if that is running."""

    def attach(endpoint: Endpoint) -> Endpoint:
        connection = endpoint.connection
        if isinstance(connection, Connection) and daemon_is_running(connection):
            return endpoint._replace(connection=attached_to(connection))
        return endpoint

    if isinstance(settings.endpoints, Rejection) or not settings.tools:
        return settings
    return replace(settings, endpoints=tuple(map(attach, settings.endpoints)))


def permitted_endpoints(settings: Settings, policy: Policy | None) -> tuple[Endpoint, ...]:
    if not settings.tools:
        raise ToolRefusal(
            DISABLED,
            "Codex supervision is disabled.",
            "The operator can enable the codex plugin and set its supervision.enabled to true.",
        )
    granted = {
        "allowRawTranscripts": settings.allow_raw_transcripts,
        "allowWriteControls": settings.allow_write_controls,
    }
    if policy and not granted[policy]:
        hint = f"The operator can set supervision.{policy} to true."
        raise ToolRefusal(DISABLED, "This tool is disabled.", hint)
    if isinstance(settings.endpoints, Rejection):
        raise Misconfigured(f"The endpoints are not usable: {settings.endpoints.reason}.")
    return settings.endpoints


async def in_time(answer: Awaitable[T]) -> T:
    try:
        async with asyncio.timeout(ENDPOINT_DEADLINE):
            return await answer
    except TimeoutError:
        raise TimedOut() from None


class Access:
    def __init__(self, settings: Callable[[], Settings], pool: Pool, policy: Policy | None) -> None:
        self._settings = settings
        self._pool = pool
        self._policy = policy
        self.endpoints = permitted_endpoints(settings(), policy)

    def confirm(self) -> Settings:
        """The present settings, provided that they still allow this call."""
        settings = self._settings()
        if not set(self.endpoints) <= set(permitted_endpoints(settings, self._policy)):
            raise ToolRefusal(NO_TARGET, "The endpoints changed during the call.", "Try again.")
        return settings

    async def client(self, endpoint: Endpoint) -> Client:
        self.confirm()
        # A little short of the deadline, so that a slow start is reported as what it is.
        client = await self._pool.client(endpoint.connection, timeout=0.9 * ENDPOINT_DEADLINE)
        self.confirm()
        return client

    def threads(self, endpoint: Endpoint) -> Threads:
        async def request(method: str, params: Json, *, timeout: float | None = None) -> Json:
            return await (await self.client(endpoint)).request(method, params, timeout=timeout)

        return Threads(request)

    async def ask_each(
        self, ask: Callable[[Endpoint], Awaitable[T]]
    ) -> list[tuple[Endpoint, T | AppServerError]]:
        """Ask all endpoints at once. One that fails or hangs costs only its own answer."""

        async def outcome(endpoint: Endpoint) -> T | AppServerError:
            try:
                return await in_time(ask(endpoint))
            except AppServerError as error:
                return error

        outcomes = await asyncio.gather(*map(outcome, self.endpoints))
        return list(zip(self.endpoints, outcomes, strict=True))
