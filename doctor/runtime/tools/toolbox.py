"""Calls a tool by name, for any host: the MCP server or a chat."""

import json
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from doctor.config.settings import Settings
from doctor.findings import DoctorError
from doctor.runtime.app_server.errors import AppServerError
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.app_server.wire import Json
from doctor.runtime.tools import control, observe, specs
from doctor.runtime.tools.access import Access
from doctor.runtime.tools.errors import ToolRefusal

_HANDLERS: dict[str, Callable[..., Awaitable[Json]]] = {
    specs.PROBE.name: observe.probe_endpoints,
    specs.LIST.name: observe.list_sessions,
    specs.READ.name: observe.read_session,
    specs.SEND.name: control.send,
    specs.INTERRUPT.name: control.interrupt,
}


class ToolResult(NamedTuple):
    # For the model: the result as JSON, or why there is none.
    text: str
    # None if the call failed.
    data: Json | None = None


class Toolbox:
    def __init__(self, settings: Callable[[], Settings], pool: Pool) -> None:
        self._settings = settings
        self._pool = pool

    async def call(self, name: str, arguments: object) -> ToolResult:
        """Call a tool. Expected failures are results, in words with no path or server text."""
        try:
            spec = specs.find_tool(name)
            access = Access(self._settings, self._pool, spec.policy)
            data = await _HANDLERS[name](access, **specs.read_arguments(spec, arguments))
        except DoctorError as error:
            return ToolResult(explain(error))
        return ToolResult(json.dumps(data, ensure_ascii=False), data)


def explain(error: DoctorError) -> str:
    if isinstance(error, AppServerError | ToolRefusal):
        return " ".join(filter(None, (error.finding.message, error.finding.hint)))
    # Findings about the config name its files.
    return (
        f"The OpenClaw config cannot be used ({error.finding.code.id}). "
        "The operator can run codex-doctor validate."
    )
