"""The notifications and requests that Codex sends, as typed events."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Self

from doctor.runtime.app_server.errors import AppServerError, Overloaded
from doctor.runtime.app_server.failures import failure_in_words
from doctor.runtime.app_server.prompts import (
    COMMAND,
    FILE_CHANGE,
    Answers,
    Prompt,
    prompt_of,
    response_to,
)
from doctor.runtime.app_server.records import Item, Status, Thread, Turn
from doctor.runtime.app_server.wire import Json, integer_in, object_in, objects_in, text_in

MAX_UNREAD_EVENTS = 50_000
Send = Callable[[Json], Awaitable[None]]


@dataclass(frozen=True)
class Event:
    """The base of Codex's events. Match on the subclasses."""

    method: str
    params: Json

    @property
    def thread_id(self) -> str | None:
        return text_in(self.params, "threadId") or self._id_of("thread")

    @property
    def turn_id(self) -> str | None:
        return text_in(self.params, "turnId") or self._id_of("turn")

    @property
    def item_id(self) -> str | None:
        return text_in(self.params, "itemId") or self._id_of("item")

    def _id_of(self, key: str) -> str | None:
        return text_in(object_in(self.params.get(key)), "id")


class TurnStarted(Event): ...


class TurnCompleted(Event):
    @property
    def turn(self) -> Turn:
        return Turn.of(self.params.get("turn"))


class ItemEvent(Event):
    @property
    def item(self) -> Item:
        return Item.of(object_in(self.params.get("item")))


class ItemStarted(ItemEvent): ...


class ItemCompleted(ItemEvent): ...


class Delta(Event):
    @property
    def text(self) -> str:
        return text_in(self.params, "delta") or ""


class MessageDelta(Delta): ...


class ReasoningDelta(Delta): ...


class PlanDelta(Delta): ...


class OutputDelta(Delta): ...


class TokensUsed(Event):
    @property
    def usage(self) -> tuple[int | None, ...]:
        """The thread's tokens in all, read and written, and the size of the model's context."""
        usage = object_in(self.params.get("tokenUsage"))
        total = object_in(usage.get("total"))
        counts = (integer_in(total, key) for key in ("totalTokens", "inputTokens", "outputTokens"))
        return *counts, integer_in(usage, "modelContextWindow")


class Problem(Event):
    """A warning, or a failed request to the model."""

    @property
    def message(self) -> str:
        return failure_in_words(object_in(self.params.get("error")) or self.params) or ""

    @property
    def is_warning(self) -> bool:
        return "error" not in self.params

    @property
    def will_retry(self) -> bool:
        return bool(self.params.get("willRetry"))


class ModelRerouted(Event):
    @property
    def models(self) -> tuple[str | None, str | None]:
        """The one that was asked for, and the one that answers."""
        return text_in(self.params, "fromModel"), text_in(self.params, "toModel")


class StepsUpdated(Event):
    """The model's checklist for the turn."""

    @property
    def explanation(self) -> str | None:
        return text_in(self.params, "explanation")

    @property
    def steps(self) -> list[tuple[str, str]]:
        """Each step and its status: pending, inProgress or completed."""
        return [
            (str(s.get("step")), str(s.get("status"))) for s in objects_in(self.params.get("plan"))
        ]


class StatusChanged(Event):
    @property
    def status(self) -> Status:
        return Status.of(self.params.get("status"))


class ThreadStarted(Event):
    @property
    def thread(self) -> Thread:
        return Thread.of(self.params.get("thread"))


class ThreadRenamed(Event): ...


class ThreadReverted(Event): ...


class ThreadUnarchived(Event): ...


class ThreadClosed(Event): ...


class ThreadArchived(ThreadClosed):
    """A thread was archived or deleted."""


class RequestResolved(Event):
    """Some client answered a request, or its turn ended."""

    @property
    def request_id(self) -> object:
        return self.params.get("requestId")


@dataclass(frozen=True)
class ServerRequest(Event):
    """An approval, a question or a tool call.

    Codex asks every subscriber and takes the first reply, even an error. So nothing is ever sent
    for a request unless its reader calls one of the methods that reply.
    """

    id: int | str
    _send: Send = field(repr=False, compare=False)

    @property
    def needs_item(self) -> bool:
        """Whether it can be shown only with its item, which has the diff."""
        return self.method == FILE_CHANGE

    @property
    def decides_item(self) -> bool:
        """Whether the item is declined exactly if this is. A running command can ask again."""
        within = self.params.get("approvalId") or self.params.get("networkApprovalContext")
        return self.method in (COMMAND, FILE_CHANGE) and not within

    @property
    def started_at_ms(self) -> int | None:
        return integer_in(self.params, "startedAtMs")

    @property
    def answerable(self) -> bool:
        return response_to(self.method, self.params, None) is not None

    def prompt(self, item: Item | None = None) -> Prompt | None:
        return prompt_of(self.method, self.params, item.changes if item else ())

    def fits(self, answers: Answers) -> bool:
        """Whether Codex would get these as answers, and not as a refusal."""
        return response_to(self.method, self.params, answers) != response_to(
            self.method, self.params, None
        )

    async def answer(self, answers: Answers | None) -> None:
        """Reply, if the request is `answerable`. None declines, and an empty mapping allows."""
        if response := response_to(self.method, self.params, answers):
            await self.respond(response)

    async def respond(self, result: Json) -> None:
        await self._send({"id": self.id, "result": result})

    async def fail(self, message: str) -> None:
        """Reply with an error, which Codex takes as a denial."""
        await self._send({"id": self.id, "error": {"code": -32000, "message": message}})


class ToolCall(ServerRequest):
    @property
    def call(self) -> tuple[str, object]:
        """The tool's name and its arguments."""
        return str(self.params.get("tool")), self.params.get("arguments")

    async def finish(self, text: str, success: bool) -> None:
        await self.respond(
            {"success": success, "contentItems": [{"type": "inputText", "text": text}]}
        )


_NOTIFICATIONS: dict[str, type[Event]] = {
    "turn/started": TurnStarted,
    "turn/completed": TurnCompleted,
    "item/started": ItemStarted,
    "item/completed": ItemCompleted,
    "item/agentMessage/delta": MessageDelta,
    "item/reasoning/summaryTextDelta": ReasoningDelta,
    "item/plan/delta": PlanDelta,
    "item/commandExecution/outputDelta": OutputDelta,
    "thread/tokenUsage/updated": TokensUsed,
    "error": Problem,
    "warning": Problem,
    "guardianWarning": Problem,
    "model/rerouted": ModelRerouted,
    "turn/plan/updated": StepsUpdated,
    "thread/status/changed": StatusChanged,
    "thread/started": ThreadStarted,
    "thread/name/updated": ThreadRenamed,
    "thread/reverted": ThreadReverted,
    "thread/unarchived": ThreadUnarchived,
    "thread/deleted": ThreadArchived,
    "thread/closed": ThreadClosed,
    "thread/archived": ThreadArchived,
    "serverRequest/resolved": RequestResolved,
}


def event_of(message: Json, send: Send) -> Event:
    method, params = str(message["method"]), object_in(message.get("params"))
    if "id" in message:
        kind = ToolCall if method == "item/tool/call" else ServerRequest
        return kind(method, params, message["id"], send)
    return _NOTIFICATIONS.get(method, Event)(method, params)


class Watch:
    """Events in the order they arrived. Iteration raises `Disconnected` after the last one."""

    def __init__(self, forget: Callable[["Watch"], None]) -> None:
        self._forget = forget
        self._unread: asyncio.Queue[Event | AppServerError | None] = asyncio.Queue()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        event = await self._unread.get()
        if isinstance(event, Event):
            return event
        self._unread.put_nowait(event)
        raise event or StopAsyncIteration

    def deliver(self, event: Event) -> None:
        if self._unread.qsize() < MAX_UNREAD_EVENTS:
            self._unread.put_nowait(event)
        else:
            self.close(Overloaded("Codex sent events faster than they were read."))

    def close(self, error: AppServerError | None = None) -> None:
        """Stop collecting. What has already arrived can still be read."""
        if not self._closed:
            self._closed = True
            self._forget(self)
            self._unread.put_nowait(error)
