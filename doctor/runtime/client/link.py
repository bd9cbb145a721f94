"""Calls gateway methods: at `--url`, on our running gateway, or else in this process."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TypeVar

from doctor.config.environment import Environment
from doctor.findings import CannotRun, Code, DoctorError, Finding, Location, Refusal, Severity
from doctor.runtime.client.attaching import Transport, attaching
from doctor.runtime.client.route import TOKEN_VARIABLE, Route
from doctor.runtime.gateway.discovery import our_gateway, running_gateways
from doctor.runtime.wire.errors import UNAVAILABLE, GatewayError, Unreachable
from doctor.runtime.wire.frames import Event, Json

UNREACHABLE = Code(
    "gateway.unreachable", Severity.ERROR, "The gateway could not be reached or understood."
)
TIMED_OUT = Code("gateway.timeout", Severity.ERROR, "No answer came within --timeout.")
REFUSED = Code("gateway.refused", Severity.ERROR, "The request was refused; the message says why.")
OPEN_ELSEWHERE = Code(
    "gateway.open-elsewhere", Severity.ERROR, "Another program has the session open."
)

_SHORT_HOST_ID = re.compile("node:[0-9a-f]{8,63}")
_T = TypeVar("_T")


class Link:
    def __init__(self, transport: Transport, timeout: float) -> None:
        self._transport = transport
        self._timeout = timeout

    async def call(self, method: str, params: Json) -> Json:
        """Raises GatewayError, Unreachable or TimeoutError. Parameters of None are left out."""
        given = {key: value for key, value in params.items() if value is not None}
        if "hostId" in given:
            given["hostId"] = await self.whole_host_id(given["hostId"])
        async with asyncio.timeout(self._timeout):
            return await self._transport.call(method, given)

    async def whole_host_id(self, given: str) -> str:
        """Complete the start of a node's id, as `nodes list` prints it, if only one fits."""
        if not _SHORT_HOST_ID.fullmatch(given):
            return given
        nodes = (await self.call("node.list", {})).get("nodes") or ()
        ids = [id for node in nodes if (id := f"node:{node['nodeId']}").startswith(given)]
        return ids[0] if len(ids) == 1 else given

    async def closed(self) -> None:
        """Wait until the connection ends."""
        await self._transport.closed()


def run_linked(
    route: Route,
    work: Callable[[Link], Awaitable[_T]],
    *,
    scopes: Sequence[str] = ("operator.write",),
    on_event: Callable[[Event], None] = lambda event: None,
) -> _T:
    """Run `work` with a link to the route. Whatever failure it lets through becomes a finding."""

    async def linked() -> _T:
        async with _open(route, scopes, on_event) as transport:
            return await work(Link(transport, route.timeout_ms / 1000))

    try:
        return asyncio.run(linked())
    except GatewayError as error:
        raise failure_of(error) from None
    except Unreachable as error:
        raise CannotRun(UNREACHABLE.at(None, str(error))) from None
    except TimeoutError:
        message = f"No answer came within {route.timeout_ms} ms. The request may still take effect."
        hint = "Try again, or raise --timeout. Codex's first start on a large home is slow."
        raise CannotRun(TIMED_OUT.at(None, message, hint)) from None


def failure_of(error: GatewayError) -> DoctorError:
    reason = str(error.details.get("reason") or "") or None
    code = OPEN_ELSEWHERE if reason == "OPEN_ELSEWHERE" else REFUSED
    hint = error.details.get("hint")
    if str(error.details.get("code")).startswith("AUTH_TOKEN"):
        hint = f"Give that gateway's token with --token or {TOKEN_VARIABLE}."
    if error.details.get("code") == "UNKNOWN_METHOD":
        hint = "That gateway is too old for this command. Update it, and start it again."
    kind = CannotRun if error.code == UNAVAILABLE else Refusal
    return kind(Finding(code, Location(), error.message, str(hint) if hint else None, reason))


def _open(
    route: Route, scopes: Sequence[str], on_event: Callable[[Event], None]
) -> AbstractAsyncContextManager[Transport]:
    environment = Environment.current(route.profile)
    if route.url is not None:
        running = running_gateways(environment)
        # A token of ours goes only to the gateway that it belongs to.
        known = (each.token for each in running if each.url == route.url.rstrip("/"))
        return _remote(route.url, route.token or next(known, None), route, scopes, on_event)
    if ours := our_gateway(route.config, environment):
        gateway = _remote(ours.url, ours.token, route, scopes, on_event)
        if route.attach:
            return attaching(gateway, lambda: _in_process(route, environment, scopes, on_event))
        return gateway
    return _in_process(route, environment, scopes, on_event)


def _in_process(
    route: Route, environment: Environment, scopes: Sequence[str], on_event: Callable[[Event], None]
) -> AbstractAsyncContextManager[Transport]:
    from doctor.runtime.gateway.in_process import in_process
    from doctor.runtime.live_settings import LiveSettings

    settings = LiveSettings(route.config, environment).current
    return in_process(settings, environment, on_event, scopes, attach=route.attach)


@asynccontextmanager
async def _remote(
    url: str,
    token: str | None,
    route: Route,
    scopes: Sequence[str],
    on_event: Callable[[Event], None],
) -> AsyncIterator[Transport]:
    # aiohttp is slow to import, and a call in process does without it.
    from doctor.runtime.wire.client import as_operator, connect

    greeting = as_operator(token, scopes)
    async with connect(url, greeting, on_event, route.timeout_ms / 1000) as client:
        yield client
