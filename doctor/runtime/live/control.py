"""Steers and stops another client's running turn. Neither starts a turn or sends a setting."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from doctor.documents.redaction import redact
from doctor.findings import DoctorError
from doctor.runtime.app_server.client import Client
from doctor.runtime.app_server.errors import (
    AppServerError,
    Disconnected,
    NoActiveTurn,
    RequestFailed,
    TimedOut,
)
from doctor.runtime.app_server.stopping import INTERRUPT_SECONDS, TurnWork
from doctor.runtime.app_server.wire import Json
from doctor.runtime.catalog.archiving import InDoubt
from doctor.runtime.catalog.errors import CatalogError, from_codex
from doctor.runtime.store.audit import REFUSED, REQUESTED, AuditLog


async def steer(client: Client, thread_id: str, text: str, audit: AuditLog, actor: str) -> Json:
    turn_id = await _running_turn(client, thread_id)
    with _audited(audit, actor, "steer", thread_id, turn_id):
        try:
            await client.threads.steer(thread_id, turn_id, text)
        except (Disconnected, TimedOut):
            # The usual advice, to try again, could make Codex act on the message twice.
            doubt = "Codex did not confirm the message, which may or may not have arrived."
            raise InDoubt("UNCONFIRMED", doubt, "Check before you send it again.") from None
    return {"turnId": turn_id}


async def stop(client: Client, thread_id: str, audit: AuditLog, actor: str) -> Json:
    """Interrupt the turn, and end the commands and sub-agents that it started."""
    turn_id = await _running_turn(client, thread_id)
    work = TurnWork(thread_id)

    async def note_items() -> None:
        with suppress(AppServerError):
            async with client.subscriptions.resume(thread_id, newest_turn=True) as opened:
                turn = opened.newest_turn
            for item in turn.items if turn and turn.id == turn_id else ():
                work.observe(item)

    async def commands() -> set[str] | None:
        with suppress(AppServerError):
            return {each.item_id for each in await client.threads.background_commands(thread_id)}
        return None

    before = await commands()
    await note_items()
    with _audited(audit, actor, "stop", thread_id, turn_id):
        try:
            await client.threads.interrupt(thread_id, turn_id, INTERRUPT_SECONDS)
        except TimedOut:  # As when someone else stopped it at the same moment.
            if (turn := await client.threads.running_turn(thread_id)) and turn.id == turn_id:
                raise
    # An interrupted turn leaves out its unfinished commands, so one that has just begun is in
    # neither reading of it.
    if before is not None and (after := await commands()):
        work.add_commands(after - before)
    await note_items()
    running = await work.end(client.threads)
    return {"turnId": turn_id, "stillRunning": [redact(each) for each in running]}


async def _running_turn(client: Client, thread_id: str) -> str:
    active = (await client.threads.read(thread_id)).status.type == "active"
    if active and (turn := await client.threads.running_turn(thread_id)):
        return turn.id
    raise _not_running()


@contextmanager
def _audited(audit: AuditLog, actor: str, action: str, thread_id: str, turn: str) -> Iterator[None]:
    """Record the intent before Codex is asked, and the outcome once that is known."""
    entry = audit.record(actor, action + REQUESTED, None, thread_id, turn)
    try:
        yield
    except RequestFailed as error:
        refusal = _not_running() if isinstance(error, NoActiveTurn) else from_codex(error)
        audit.settle(entry, action + REFUSED, refusal.reason)
        raise refusal from error
    # If this fails the intent stands, and the caller must still learn that it took effect.
    with suppress(DoctorError):
        audit.settle(entry, action)


def _not_running() -> CatalogError:
    return CatalogError("NOT_RUNNING", "The session is not running a turn.")
