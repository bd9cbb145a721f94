"""Continuing a source: reading its tail, and storing a pending branch. Codex is only read."""

import hashlib

from doctor.config.settings import Connection
from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.errors import BadReply, EmptyThread, Misconfigured, ReplyTooLarge
from doctor.runtime.catalog.claims import Claims, canonical_id, chat_for, home_id
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.hosts import Host
from doctor.runtime.catalog.local import LocalHost, records_of
from doctor.runtime.catalog.rows import Row
from doctor.runtime.chats.context import Context
from doctor.runtime.chats.mirror import Mirror
from doctor.runtime.chats.threads import read_thread
from doctor.runtime.store.records import Binding, Chat, Message

KEY_PREFIX = "agent:main:harness:codex:supervision:"
# Codex's own cap. Two messages a turn, so one page usually fills the mirror.
TURNS_A_PAGE = 100


async def continue_source(context: Context, host: Host, thread_id: str, actor: str) -> Chat:
    if not isinstance(host, LocalHost):
        raise CatalogError(
            "READ_ONLY_HOST",
            "Sessions on that host cannot be continued from here.",
            "Continue it on its own machine.",
        )
    if not isinstance(host.connection, Connection):
        raise Misconfigured(f"The Codex connection is not usable: {host.connection.reason}.")
    store, home, thread_id = context.store, home_id(host.connection), canonical_id(thread_id)
    async with Claims(store).deciding(thread_id):
        if existing := chat_for(thread_id, home, store.chats.concerning([thread_id])):
            return existing
        source = await host.find(thread_id)
        check_continuable(source)
        messages = await read_tail(await context.pool.client(host.connection), source.thread_id)
        digest = hashlib.sha256(f"{home} {source.thread_id}".encode()).hexdigest()[:16]
        chat = Chat(
            KEY_PREFIX + digest,
            source.label,
            source.cwd,
            host.info.id,
            source.thread_id,
            binding=Binding(locked=True, home=home),
        )
        with store.transaction():
            if existing := store.chats.get(chat.key):
                return existing
            chat = store.chats.add(chat)
            store.messages.add(chat.key, messages)
            store.audit.record(actor, "continue", chat.key, source.thread_id)
    context.changed(chat.key, "create")
    return chat


def check_continuable(source: Row) -> None:
    if source.status == "active":
        raise CatalogError("ACTIVE", "The session is running a turn.", "Wait until it finishes.")
    if source.status == "error":
        raise CatalogError(
            "ERRORED", "The session is in an error state.", "Look at it in Codex first."
        )


async def read_tail(client: Client, thread_id: str) -> list[Message]:
    mirror = Mirror()
    cursors: list[str | None] = [None]
    size, view = TURNS_A_PAGE, "full"
    while not mirror.full:
        size = min(size, mirror.room)
        page = {"limit": size, "cursor": cursors[-1], "itemsView": view, "sortDirection": "desc"}
        try:
            reply = await client.request("thread/turns/list", {"threadId": thread_id, **page})
        except EmptyThread:
            break
        except ReplyTooLarge:
            if view == "summary":
                raise
            # A turn that is too large by itself still has its question and its final answer.
            size, view = (max(size // 5, 1), view) if size > 1 else (1, "summary")
            continue
        turns = records_of(reply)
        if not turns and cursors == [None]:
            await _check_is_empty(client, thread_id)
        mirror.take(turns)
        if not (cursor := reply.get("nextCursor")):
            break
        if cursor in cursors:
            raise BadReply("Codex's list of turns does not come to an end.")
        cursors.append(cursor)
        view = "full"
        size = min(size * 2, TURNS_A_PAGE)
    return mirror.messages


async def _check_is_empty(client: Client, thread_id: str) -> None:
    """A rollout copied without Codex's database lists no turns, and a mirror is made only once."""
    if (await read_thread(client, thread_id)).get("preview"):
        raise CatalogError(
            "UNREADABLE",
            "Codex has not indexed that session's messages, so the chat would start without them.",
            "Open the session once in Codex, then try again.",
        )
