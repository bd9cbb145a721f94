"""The typed calls on Codex's threads and turns. None loads a thread or subscribes to one."""

from collections.abc import AsyncIterator, Iterable, Sequence
from functools import partial
from typing import Literal, NamedTuple, Protocol

from doctor.runtime.app_server.errors import EmptyThread, EndlessList, ThreadNotFound
from doctor.runtime.app_server.paging import PAGE_SIZE, Page, page_of, pages
from doctor.runtime.app_server.records import Item, Thread, Turn
from doctor.runtime.app_server.thread_settings import Overrides
from doctor.runtime.app_server.wire import Json, object_in, present

MAX_PAGES = 50
# How much of each turn's items Codex sends.
View = Literal["full", "summary", "notLoaded"]
_CONTENT_TYPES = {"user": "input_text", "assistant": "output_text"}


class Request(Protocol):
    async def __call__(
        self, method: str, params: Json, *, timeout: float | None = None
    ) -> Json: ...


class BackgroundCommand(NamedTuple):
    item_id: str
    process_id: str
    command: str


class Threads:
    def __init__(self, request: Request) -> None:
        self._request = request

    async def read(self, thread_id: str) -> Thread:
        """Read one thread, even one that a list leaves out, such as an archived one."""
        return Thread.of((await self._call("thread/read", thread_id)).get("thread"))

    async def page(
        self,
        cursor: str | None,
        limit: int,
        *,
        rescan: bool = False,
        archived: bool = False,
        sources: Sequence[str] | None = None,
        search: str | None = None,
        ancestor: str | None = None,
    ) -> Page[Thread]:
        """List a page of threads.

        Most recently used first. `rescan` also finds rollouts that Codex's database lacks.
        """
        params = {
            "archived": archived,
            # Left out, this would mean the configured provider alone.
            "modelProviders": [],
            # The other orders lose threads whose times are equal.
            "sortKey": "recency_at",
            "sortDirection": "desc",
            "useStateDbOnly": not rescan,
            "limit": limit,
            "cursor": cursor,
            **present({"sourceKinds": sources, "searchTerm": search, "ancestorThreadId": ancestor}),
        }
        return page_of(await self._request("thread/list", params), Thread.of)

    async def search(self, text: str, cursor: str | None, limit: int) -> Page[tuple[Thread, str]]:
        """The threads whose messages hold the text, each with a snippet."""
        params = {"searchTerm": text, "sortKey": "recency_at", "limit": limit, "cursor": cursor}
        reply = await self._request("thread/search", params)
        return page_of(
            reply, lambda hit: (Thread.of(object_in(hit).get("thread")), str(hit.get("snippet")))
        )

    async def descendants(self, thread_id: str) -> list[Thread]:
        """Every sub-agent that is not archived. Raises EndlessList if they cannot all be listed."""
        found: dict[str, Thread] = {}
        async for page in pages(partial(self.page, ancestor=thread_id), at_most=MAX_PAGES):
            for thread in page.data:
                if thread.id == thread_id or thread.id in found:
                    raise EndlessList()
                found[thread.id] = thread
        return list(found.values())

    async def loaded_page(self, cursor: str | None, limit: int) -> Page[str]:
        reply = await self._request("thread/loaded/list", {"limit": limit, "cursor": cursor})
        return page_of(reply, str)

    async def loaded_ids(self) -> list[str]:
        listed = pages(self.loaded_page, at_most=2 * MAX_PAGES)
        return list({id: None async for page in listed for id in page.data})

    async def turn_page(
        self, thread_id: str, cursor: str | None, limit: int, view: View = "full"
    ) -> Page[Turn]:
        """One page of a thread's turns, newest first."""
        params = {"limit": limit, "cursor": cursor, "sortDirection": "desc", "itemsView": view}
        try:
            return page_of(await self._call("thread/turns/list", thread_id, params), Turn.of)
        except EmptyThread:
            return Page([])

    def turn_pages(self, thread_id: str) -> AsyncIterator[Page[Turn]]:
        return pages(partial(self.turn_page, thread_id), PAGE_SIZE)

    async def item_page(
        self, thread_id: str, turn_id: str, cursor: str | None, limit: int, order: str = "desc"
    ) -> Page[Item]:
        """One page of a turn's items. Raises TooOld for a history of the legacy kind."""
        params = {"turnId": turn_id, "limit": limit, "cursor": cursor, "sortDirection": order}
        reply = await self._call("thread/items/list", thread_id, params)
        return page_of(reply, lambda entry: Item.of(object_in(object_in(entry).get("item"))))

    async def running_turn(self, thread_id: str) -> Turn | None:
        newest = await self.turn_page(thread_id, None, 10, "notLoaded")
        return next((turn for turn in newest.data if turn.running), None)

    async def start_turn(
        self,
        thread_id: str,
        text: str,
        settings: Overrides | None = None,
        marker: str | None = None,
    ) -> Turn:
        """Start a turn, or join the running one. Codex keeps `settings` for later turns too."""
        params = present({"clientUserMessageId": marker, "input": _input(text)})
        reply = await self._call("turn/start", thread_id, {**(settings or {}), **params})
        return Turn.of(reply.get("turn"))

    async def steer(
        self, thread_id: str, turn_id: str, text: str, timeout: float | None = None
    ) -> None:
        params = {"expectedTurnId": turn_id, "input": _input(text)}
        await self._call("turn/steer", thread_id, params, timeout)

    async def interrupt(self, thread_id: str, turn_id: str, timeout: float | None = None) -> None:
        """Interrupt a turn. Codex never answers if someone else has just done so."""
        await self._call("turn/interrupt", thread_id, {"turnId": turn_id}, timeout)

    async def update_settings(self, thread_id: str, settings: Overrides) -> None:
        """Change the settings of the thread's later turns. A running one keeps its own."""
        if settings:
            await self._call("thread/settings/update", thread_id, settings)

    async def inject(self, thread_id: str, messages: Iterable[tuple[str, str]]) -> None:
        """Add (role, text) pairs to what the model sees. They appear in no turn."""
        items = [
            {
                "type": "message",
                "role": role,
                "content": [{"type": _CONTENT_TYPES[role], "text": text}],
            }
            for role, text in messages
        ]
        if items:
            await self._call("thread/inject_items", thread_id, {"items": items})

    async def background_commands(self, thread_id: str) -> list[BackgroundCommand]:
        try:
            reply = await self._call("thread/backgroundTerminals/list", thread_id)
        except ThreadNotFound:  # A sub-agent that has been closed.
            return []
        return [BackgroundCommand(t["itemId"], t["processId"], t["command"]) for t in reply["data"]]

    async def terminate(self, thread_id: str, command: BackgroundCommand) -> None:
        params = {"processId": command.process_id}
        await self._call("thread/backgroundTerminals/terminate", thread_id, params)

    async def rename(self, thread_id: str, name: str) -> None:
        await self._call("thread/name/set", thread_id, {"name": name})

    async def archive(self, thread_id: str) -> None:
        await self._call("thread/archive", thread_id)

    async def unarchive(self, thread_id: str) -> None:
        await self._call("thread/unarchive", thread_id)

    async def _call(
        self, method: str, thread_id: str, params: Json | None = None, timeout: float | None = None
    ) -> Json:
        return await self._request(
            method, {"threadId": thread_id, **(params or {})}, timeout=timeout
        )


def _input(text: str) -> list[Json]:
    return [{"type": "text", "text": text}]
