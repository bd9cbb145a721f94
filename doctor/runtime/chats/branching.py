"""Continues a source: reads its tail, and stores a pending branch. Codex is only read."""

import hashlib
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from doctor.config.settings import Connection
from doctor.runtime.app_server.errors import AppServerError, Misconfigured
from doctor.runtime.app_server.paging import pages
from doctor.runtime.app_server.threads import Threads
from doctor.runtime.catalog.claims import Claims, canonical_id, chat_for, home_id
from doctor.runtime.catalog.eligibility import refusal_to
from doctor.runtime.catalog.errors import READ_ONLY_HINT, CatalogError
from doctor.runtime.catalog.hosts import Host
from doctor.runtime.catalog.large_turns import read_turns
from doctor.runtime.catalog.local import LocalHost
from doctor.runtime.chats.context import Context
from doctor.runtime.chats.mirror import LEFT_OUT_ID, Mirror
from doctor.runtime.store.records import Binding, Chat
from doctor.runtime.store.store import Store

KEY_PREFIX = "agent:main:harness:codex:supervision:"
NEWEST_TURNS = 10


class Continued(NamedTuple):
    chat: Chat
    # Whether the source has turns that this chat, which existed already, lacks.
    moved_on: bool = False


async def continue_source(
    context: Context, host: Host, thread_id: str, actor: str, *, fresh: bool = False
) -> Continued:
    """The source's newest chat. With `fresh`, a new one if the source has moved on since."""
    if not isinstance(host, LocalHost):
        raise CatalogError(
            "READ_ONLY_HOST",
            "Sessions on that host cannot be continued from here.",
            READ_ONLY_HINT,
        )
    if not isinstance(host.connection, Connection):
        raise Misconfigured(f"The Codex connection is not usable: {host.connection.reason}.")
    store, home, thread_id = context.store, home_id(host.connection), canonical_id(thread_id)
    async with Claims(store).lock(thread_id):
        earlier = chat_for(thread_id, home, store.chats.concerning([thread_id]))
        if earlier and earlier.source_thread != thread_id:
            return Continued(earlier)
        if earlier and not fresh:
            # The chat opens even if its source can no longer be read.
            with suppress(AppServerError):
                return Continued(earlier, await has_moved_on(host.threads, earlier))
            return Continued(earlier)
        if earlier and not await has_moved_on(host.threads, earlier):
            return Continued(earlier)
        source = await host.find(thread_id)
        if refusal := refusal_to("continue", source._replace(chat_key=None)):
            raise refusal
        mirror = await read_tail(host.threads, source.thread_id)
        seed = " ".join(filter(None, (home, source.thread_id, earlier and earlier.key)))
        chat = Chat(
            KEY_PREFIX + hashlib.sha256(seed.encode()).hexdigest()[:16],
            source.label,
            source.cwd,
            host.info.id,
            source.thread_id,
            source_turn=mirror.last_turn or "",
            binding=Binding(locked=True, home=home),
        )
        with store.transaction():
            chat = _store_branch(store, chat, mirror, earlier)
            store.audit.record(actor, "continue", chat.key, source.thread_id)
    context.changed(chat.key, "create")
    return Continued(chat)


def _store_branch(store: Store, chat: Chat, mirror: Mirror, earlier: Chat | None) -> Chat:
    """Store a new branch, or renew an unused one, which would keep its source from an archive."""
    unused = earlier and store.chats.get(earlier.key)
    if unused and unused.binding.state == "pending" and not store.runs.latest(unused.key):
        store.chats.update(unused.key, source_turn=chat.source_turn)
        store.events.append(unused.key, {"type": "reset"})
        for item in mirror.items:
            store.events.append(unused.key, {"type": "item", "id": item["id"], "item": item})
        return unused
    if existing := store.chats.get(chat.key):
        return existing
    chat = store.chats.add(chat)
    store.events.begin(chat.key, mirror.items)
    return chat


async def has_moved_on(threads: Threads, branch: Chat) -> bool:
    """Whether the source's last finished turn is another than when the branch was made."""
    newest = await threads.turn_page(branch.source_thread or "", None, NEWEST_TURNS, "notLoaded")
    last = next((turn for turn in newest.data if turn.finished), None)
    if last and branch.source_turn is None:  # Version 1 of the database did not keep it.
        return (last.completed_at or 0) * 1000 > branch.created_at
    return bool(last and last.id != branch.source_turn)


def left_out(store: Store, chat: Chat) -> list[str]:
    return [item["text"] for item in store.events.starting_with(chat.key, LEFT_OUT_ID)]


async def read_tail(threads: Threads, thread_id: str) -> Mirror:
    mirror, has_turns = Mirror(), False
    async for page in pages(partial(read_turns, threads, thread_id)):
        has_turns = has_turns or bool(page.data)
        mirror.take(page.data, has_older=bool(page.next_cursor))
        if mirror.full:
            break
    # A rollout copied without Codex's database lists no turns, and a mirror is made only once.
    if not has_turns and (await threads.read(thread_id)).preview:
        raise CatalogError(
            "UNREADABLE",
            "Codex has not indexed that session's messages, so the chat would start without them.",
            "Open the session once in Codex, then try again.",
        )
    return mirror
