"""Answers a gateway's `node.invoke.request` events, each by itself and within its deadline."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from doctor.report.terminal import printable
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.node.commands import Commands, run_command
from doctor.runtime.wire.client import GatewayClient
from doctor.runtime.wire.errors import UNAVAILABLE, GatewayError, Unreachable
from doctor.runtime.wire.frames import Json
from doctor.runtime.wire.node_commands import RESULT_METHOD

MAX_RUNNING = 128
MAX_SECONDS = 65

log = logging.getLogger(__name__)


class Invocations:
    """`commands` gives what this machine offers at this moment, if anything."""

    def __init__(self, client: GatewayClient, node_id: str, commands: Callable[[], Commands]):
        self._client = client
        self._node_id = node_id
        self._commands = commands
        self._running: set[asyncio.Task[None]] = set()

    async def start(self, request: Json) -> None:
        if len(self._running) >= MAX_RUNNING:
            await self._report(request, _failure(UNAVAILABLE, "The node is busy."))
            return
        task = asyncio.create_task(self._answer(request))
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    def cancel(self) -> None:
        for task in self._running:
            task.cancel()

    async def _answer(self, request: Json) -> None:
        await self._report(request, await self._outcome(request))

    async def _outcome(self, request: Json) -> Json:
        if not (commands := self._commands()):
            return _failure(UNAVAILABLE, "This node does not offer its Codex sessions.")
        try:
            async with asyncio.timeout(MAX_SECONDS):
                return {"ok": True, "payloadJSON": await run_command(commands, request)}
        except CatalogError as error:
            log.warning("%s", printable(f"{error.message} {error.hint or ''}".strip()))
            return _failure(error.reason, error.message)
        except GatewayError as error:
            return _failure(error.code, error.message)
        except TimeoutError:
            log.warning("Codex did not answer in time.")
            return _failure("TIMEOUT", "Codex did not answer in time.")
        except Exception:
            log.exception("A command failed")
            return _failure(UNAVAILABLE, "The node failed. Its log says why.")

    async def _report(self, request: Json, outcome: Json) -> None:
        result = {"id": request.get("id"), "nodeId": self._node_id, **outcome}
        with suppress(GatewayError, Unreachable, TimeoutError):
            async with asyncio.timeout(MAX_SECONDS):
                await self._client.call(RESULT_METHOD, result)


def _failure(code: str, message: str) -> Json:
    return {"ok": False, "error": {"code": code, "message": message}}
