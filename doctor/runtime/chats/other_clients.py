"""Stops a turn that another client is running on a chat's thread."""

from doctor.report.markdown import escape_markdown
from doctor.runtime.app_server.daemon import daemon_is_running
from doctor.runtime.app_server.errors import ThreadNotFound
from doctor.runtime.catalog.catalog import Catalog
from doctor.runtime.catalog.local import LocalHost
from doctor.runtime.chats.connections import home_connection_of
from doctor.runtime.chats.context import Context
from doctor.runtime.live import control
from doctor.runtime.store.records import Chat

NOTHING = "Nothing is running."


async def stop_other_client(context: Context, catalog: Catalog, chat: Chat, actor: str) -> str:
    """The reply to `/codex stop` in a chat that has no turn of its own."""
    if not (thread_id := chat.binding.thread_id):
        return NOTHING
    connection = home_connection_of(chat, context.settings())
    client = await context.pool.client(connection)
    for host in catalog.present_hosts() if catalog.enabled else ():
        daemon = host.daemon if isinstance(host, LocalHost) else None
        if daemon and daemon.client and thread_id in daemon.statuses:
            client = daemon.client
    try:
        status = (await client.threads.read(thread_id)).status.type
        newest = (await client.threads.turn_page(thread_id, None, 1, "notLoaded")).data
    except ThreadNotFound:
        return NOTHING
    if status == "active":
        left = (await control.stop(client, thread_id, context.store.audit, actor))["stillRunning"]
        running = f" Still running: {escape_markdown('; '.join(left))}" if left else ""
        return f"Stopped the turn that another client was running on this thread.{running}"
    if status == "notLoaded" and newest and not newest[0].finished:
        command = f", or run `codex-doctor stop {thread_id}`" * daemon_is_running(connection)
        return f"Another program may be running a turn on this thread. Stop it there{command}."
    return NOTHING
