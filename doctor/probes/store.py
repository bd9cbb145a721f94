"""Checks the chat database, and that each chat can still take a turn."""

import asyncio
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from doctor.config.settings import Connection, Settings
from doctor.findings import Code, DoctorError, Finding, Location, Severity
from doctor.probes.context import Context
from doctor.probes.outcome import Outcome
from doctor.probes.waiting import in_thread
from doctor.runtime.app_server.errors import AppServerError, ThreadNotFound
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.store.records import Chat
from doctor.runtime.store.store import FILE_NAME, Store

UNUSABLE = Code(
    "store.unusable", Severity.ERROR, "The chats' database is damaged, unreadable or newer."
)
STUCK = Code(
    "store.branch-stuck",
    Severity.WARNING,
    "A continued chat cannot get its thread. Its source has gone, or its last attempt failed.",
)
THREAD_GONE = Code(
    "store.thread-gone", Severity.WARNING, "A chat's thread was archived or deleted."
)
CONNECTION_GONE = Code(
    "store.connection-gone", Severity.WARNING, "A chat's Codex is gone or silent."
)
ABANDONED = Code("store.turn-abandoned", Severity.WARNING, "A chat's message was left unfinished.")


class _Entry(NamedTuple):
    chat: Chat
    last_error: str | None
    abandoned: bool


async def probe_store(context: Context) -> Outcome:
    path = context.environment.doctor_dir / FILE_NAME
    try:
        entries = await in_thread(partial(_read_chats, path.parent))
    except DoctorError as error:
        problem = error.finding
        return Outcome("unusable", [UNUSABLE.at(problem.location, problem.message, problem.hint)])
    if not entries:
        return Outcome("none yet", skipped=True)
    summary = f"{len(entries)} stored, {sum(e.chat.binding.locked for e in entries)} continued"
    if isinstance(context.settings, str):
        return Outcome(f"{summary}; not checked: {context.settings}", skipped=True)
    examine = partial(_examine, context, context.settings, Location(str(path)))
    return Outcome(summary, list(filter(None, await asyncio.gather(*map(examine, entries)))))


def _read_chats(folder: Path) -> list[_Entry]:
    with closing(Store(folder)) as store:
        store.database.verify()
        entries = []
        for chat in store.chats.newest():
            run = store.runs.latest(chat.key)
            lock = store.locks.take_chat(chat.key) if store.runs.open(chat.key) else None
            abandoned = bool(lock and store.runs.open(chat.key))
            if lock:
                lock.release()
            entries.append(_Entry(chat, run.error if run else None, abandoned))
        return entries


async def _examine(
    context: Context, settings: Settings, at: Location, entry: _Entry
) -> Finding | None:
    # It brings in the whole catalog, which an examination without chats can do without.
    from doctor.runtime.chats.connections import home_connection_of

    chat, name = entry.chat, f"Chat {entry.chat.key}"
    # A thread without turns is made again if it is missing, so the source is what counts.
    unstarted = chat.binding.state in ("pending", "committed")
    needed = chat.source_thread if unstarted else chat.binding.thread_id
    try:
        gone = needed and await _is_gone(context, home_connection_of(chat, settings), needed)
    except CatalogError as error:
        return CONNECTION_GONE.at(at, f"{name}: {error.message}", error.hint)
    except AppServerError as error:
        return CONNECTION_GONE.at(at, f"{name} could not be checked. {error}")
    if gone and unstarted:
        message = f"{name} cannot start: its source, {needed}, is archived or deleted."
        return STUCK.at(at, message, "Restore that session in Codex.")
    if gone:
        way_out = "" if chat.binding.locked else ", or send /new in the chat"
        message = f"{name} runs on thread {needed}, which is archived or deleted."
        return THREAD_GONE.at(at, message, f"Restore that thread in Codex{way_out}.")
    if entry.abandoned:
        hint = "codex-doctor serve settles it, as does the chat's next message."
        return ABANDONED.at(at, f"{name} has a message that was left unfinished.", hint)
    if unstarted and chat.binding.locked and entry.last_error:
        message = f"{name} failed to start. {entry.last_error}"
        return STUCK.at(at, message, "Remove the cause, then send the message again.")
    return None


async def _is_gone(context: Context, connection: Connection, thread_id: str) -> bool:
    usable = context.usable(connection)
    if isinstance(usable, str):
        raise CatalogError("APP_SERVER_UNAVAILABLE", f"Codex was not asked, since {usable}.")
    client = await context.pool.client(usable, timeout=context.seconds)
    try:
        return (await client.threads.read(thread_id)).archived
    except ThreadNotFound:
        return True
