"""One way to call a method: at `--url`, on our running gateway, or else in this process."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Protocol, TypeVar

from doctor.cli.gateway_options import TOKEN_VARIABLE, Target
from doctor.config.environment import Environment
from doctor.findings import CannotRun, Code, DoctorError, Finding, Location, Refusal, Severity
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

_T = TypeVar("_T")


class _Transport(Protocol):
    async def call(self, method: str, params: Json) -> Json: ...

    async def closed(self) -> None: ...


class Link:
    def __init__(self, transport: _Transport, timeout: float) -> None:
        self._transport = transport
        self._timeout = timeout

    async def call(self, method: str, params: Json) -> Json:
        """Raises GatewayError, Unreachable or TimeoutError. Parameters of None are left out."""
        given = {key: value for key, value in params.items() if value is not None}
        async with asyncio.timeout(self._timeout):
            return await self._transport.call(method, given)

    async def closed(self) -> None:
        """Wait until the connection ends."""
        await self._transport.closed()


def run_linked(
    target: Target,
    work: Callable[[Link], Awaitable[_T]],
    *,
    scopes: Sequence[str] = ("operator.write",),
    on_event: Callable[[Event], None] = lambda event: None,
) -> _T:
    """Run `work` with a link to the target. Whatever failure it lets through becomes a finding."""

    async def linked() -> _T:
        async with _open(target, scopes, on_event) as transport:
            return await work(Link(transport, target.timeout_ms / 1000))

    try:
        return asyncio.run(linked())
    except GatewayError as error:
        raise failure_of(error) from None
    except Unreachable as error:
        raise CannotRun(UNREACHABLE.at(None, str(error))) from None
    except TimeoutError:
        message = (
            f"No answer came within {target.timeout_ms} ms. The request may still take effect."
        )
        hint = "Try again, or raise --timeout. Codex's first start on a large home is slow."
        raise CannotRun(TIMED_OUT.at(None, message, hint)) from None


def failure_of(error: GatewayError) -> DoctorError:
    reason = str(error.details.get("reason") or "") or None
    code = OPEN_ELSEWHERE if reason == "OPEN_ELSEWHERE" else REFUSED
    hint = error.details.get("hint")
    if str(error.details.get("code")).startswith("AUTH_TOKEN"):
        hint = f"Give that gateway's token with --token or {TOKEN_VARIABLE}."
    kind = CannotRun if error.code == UNAVAILABLE else Refusal
    return kind(Finding(code, Location(), error.message, str(hint) if hint else None, reason))


def _open(
    target: Target, scopes: Sequence[str], on_event: Callable[[Event], None]
) -> AbstractAsyncContextManager[_Transport]:
    environment = Environment.current(target.profile)
    if target.url is not None:
        running = running_gateways(environment)
        # A token of ours goes only to the gateway that it belongs to.
        known = (each.token for each in running if each.url == target.url.rstrip("/"))
        return _remote(target.url, target.token or next(known, None), target, scopes, on_event)
    if ours := our_gateway(target.config, environment):
        return _remote(ours.url, ours.token, target, scopes, on_event)

    from doctor.config.live import LiveSettings
    from doctor.runtime.gateway.in_process import in_process

    settings = LiveSettings(target.config, environment).current
    return in_process(settings, environment, on_event, scopes)


@asynccontextmanager
async def _remote(
    url: str,
    token: str | None,
    target: Target,
    scopes: Sequence[str],
    on_event: Callable[[Event], None],
) -> AsyncIterator[_Transport]:
    # aiohttp is slow to import, and a call in process does without it.
    from doctor.runtime.wire.client import as_operator, connect

    greeting = as_operator(token, scopes)
    async with connect(url, greeting, on_event, target.timeout_ms / 1000) as client:
        yield client
