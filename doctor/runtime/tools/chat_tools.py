"""`codex_threads` and the five tools, as the dynamic tools of a chat's thread."""

import json

from doctor.findings import DoctorError
from doctor.runtime.app_server.wire import Json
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

    def offered(self) -> list[Json]:
        """Codex keeps this list for the thread's life, so policies are checked at each call."""
        return [
            {
                "type": "function",
                "name": spec.name,
                "description": spec.description,
                "inputSchema": spec.parameters,
            }
            for spec in (THREADS, *TOOLS)
            if self._context.settings().tools
        ]

    async def answer(self, chat: Chat, call: Json) -> Json:
        name, arguments = str(call.get("tool")), call.get("arguments")
        if name == THREADS.name:
            text, data = await self._threads(chat, arguments)
        else:
            text, data = await self._toolbox.call(name, arguments)
        return {"success": data is not None, "contentItems": [{"type": "inputText", "text": text}]}

    async def _threads(self, chat: Chat, arguments: object) -> ToolResult:
        try:
            data = await CodexThreads(self._context, chat, read_arguments(THREADS, arguments)).run()
        except CatalogError as error:
            return ToolResult(" ".join(filter(None, (error.message, error.hint))))
        except DoctorError as error:
            return ToolResult(explain(error))
        return ToolResult(json.dumps(data, ensure_ascii=False), data)
