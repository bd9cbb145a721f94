"""The chats' store: is it sound, and can each chat still take a turn?"""

import asyncio
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from doctor.config.settings import Connection, Settings
from doctor.findings import Code, DoctorError, Finding, Location, Severity
from doctor.probes.outcome import Outcome
from doctor.probes.site import Site
from doctor.probes.waiting import in_thread
from doctor.runtime.app_server.errors import AppServerError, ThreadNotFound
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.rows import is_archived
from doctor.runtime.chats.connections import home_connection_of
from doctor.runtime.chats.threads import read_thread
from doctor.runtime.store.records import Chat
from doctor.runtime.store.store import FILE_NAME, Store

UNUSABLE = Code(
    "store.unusable", Severity.ERROR, "The chats' database is damaged, closed to us, or newer."
)
STUCK = Code(
    "store.branch-stuck",
    Severity.WARNING,
    "A continued chat has no thread yet, and its source has gone or its last attempt failed.",
)
THREAD_GONE = Code(
    "store.thread-gone", Severity.WARNING, "A chat's thread has been archived or deleted in Codex."
)
CONNECTION_GONE = Code(
    "store.connection-gone",
    Severity.WARNING,
    "The Codex that holds a chat's thread is no longer configured, or does not answer.",
)
ABANDONED = Code(
    "store.turn-abandoned",
    Severity.WARNING,
    "A chat has an unfinished message, and the process that accepted it has ended.",
)


class _Entry(NamedTuple):
    chat: Chat
    last_error: str | None
    abandoned: bool


async def probe_store(site: Site) -> Outcome:
    path = site.environment.doctor_dir / FILE_NAME
    try:
        entries = await in_thread(partial(_survey, path.parent))
    except DoctorError as error:
        problem = error.finding
        return Outcome("unusable", [UNUSABLE.at(problem.location, problem.message, problem.hint)])
    if not entries:
        return Outcome("none yet", skipped=True)
    summary = f"{len(entries)} stored, {sum(e.chat.binding.locked for e in entries)} continued"
    if isinstance(site.settings, str):
        return Outcome(f"{summary}; not checked: {site.settings}", skipped=True)
    examine = partial(_examine, site, site.settings, Location(str(path)))
    return Outcome(summary, list(filter(None, await asyncio.gather(*map(examine, entries)))))


def _survey(folder: Path) -> list[_Entry]:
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


async def _examine(site: Site, settings: Settings, at: Location, entry: _Entry) -> Finding | None:
    chat, name = entry.chat, f"Chat {entry.chat.key}"
    # A thread without turns is made again if it is missing, so the source is what counts.
    unstarted = chat.binding.state in ("pending", "committed")
    needed = chat.source_thread if unstarted else chat.binding.thread_id
    try:
        gone = needed and await _is_gone(site, home_connection_of(chat, settings), needed)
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


async def _is_gone(site: Site, connection: Connection, thread_id: str) -> bool:
    usable = site.approach(connection)
    if isinstance(usable, str):
        raise CatalogError("APP_SERVER_UNAVAILABLE", f"Codex was not asked, since {usable}.")
    client = await site.pool.client(usable, timeout=site.seconds)
    try:
        return is_archived(await read_thread(client, thread_id))
    except ThreadNotFound:
        return True
