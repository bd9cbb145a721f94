"""Binds an ordinary chat to a thread that already exists."""

from doctor.runtime.catalog.claims import Claims, home_id
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.local import LocalHost
from doctor.runtime.chats.binding import advance, check_unlocked
from doctor.runtime.chats.connections import connection_for
from doctor.runtime.chats.context import Context
from doctor.runtime.store.records import Chat


def own_host(context: Context, chat: Chat) -> LocalHost:
    """The threads on the chat's own connection."""
    connection = connection_for(chat, context.settings())
    return LocalHost("", "", connection, context.pool, None, Claims(context.store))


async def attach(context: Context, chat: Chat, thread_id: str, actor: str) -> Chat:
    check_unlocked(chat.binding, "be given another thread")
    store = context.store
    # The old thread's home no longer matters, so this also repairs a chat that has lost it.
    detached = chat._replace(binding=advance(chat.binding, "detach"))
    home = home_id(connection_for(detached, context.settings()))
    host = own_host(context, detached)
    thread_id = await host.complete(thread_id)
    async with Claims(store).lock(thread_id):
        thread = await host.find(thread_id)
        if any(other.key != chat.key for other in store.chats.concerning([thread.thread_id])):
            raise CatalogError("BOUND", "Another chat runs on that session, or continues it.")
        with store.transaction():
            binding = advance(chat.binding, "attach", home, thread.thread_id)
            chat = context.rebind(chat, binding)
            store.chats.update(chat.key, cwd=thread.cwd, chosen_model=None)
            store.audit.record(actor, "attach", chat.key, thread.thread_id)
    return chat
