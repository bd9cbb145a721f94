"""`codex_threads` and the five tools, as the dynamic tools of a chat's thread."""

import json

from doctor.findings import DoctorError
from doctor.runtime.app_server.thread_settings import Tool
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.chats.context import Context
from doctor.runtime.store.records import Chat
from doctor.runtime.tools.codex_threads import THREADS, CodexThreads
from doctor.runtime.tools.specs import TOOLS, read_arguments
from doctor.runtime.tools.toolbox import Toolbox, ToolResult, explain


class ChatTools:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._toolbox = Toolbox(context.settings, context.pool)

    def offered(self) -> list[Tool]:
        """The tools for a new thread. Codex keeps the list, so each call checks the policies."""
        settings = self._context.settings()
        return [
            Tool(spec.name, spec.description, spec.parameters)
            for spec in (THREADS, *TOOLS)
            if settings.tools and spec.name not in settings.excluded_tools
        ]

    async def answer(self, chat: Chat, name: str, arguments: object) -> tuple[str, bool]:
        if name in self._context.settings().excluded_tools:
            text, data = ToolResult("codexDynamicToolsExclude names this tool.")
        elif name == THREADS.name:
            text, data = await self._threads(chat, arguments)
        else:
            text, data = await self._toolbox.call(name, arguments)
        return text, data is not None

    async def _threads(self, chat: Chat, arguments: object) -> ToolResult:
        try:
            data = await CodexThreads(self._context, chat, read_arguments(THREADS, arguments)).run()
        except CatalogError as error:
            return ToolResult(" ".join(filter(None, (error.message, error.hint))))
        except DoctorError as error:
            return ToolResult(explain(error))
        return ToolResult(json.dumps(data, ensure_ascii=False), data)
