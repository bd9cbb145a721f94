"""Confirms and records an archive.

Codex asks no questions: it stops the running turn of the thread, and of every thread that this one
spawned, and archives them all. Whatever cannot be ruled out is therefore a refusal.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from doctor.findings import DoctorError
from doctor.runtime.app_server import errors as codex
from doctor.runtime.catalog.errors import CatalogError, from_codex
from doctor.runtime.store.audit import ARCHIVE_REQUESTED, AuditLog

UNRECORDED = "AUDIT_UNAVAILABLE"

CONFIRMATION = (
    "Archiving needs your word that no other program is using the session. We cannot see every "
    "Codex client, and one could start a turn between our check and the archive."
)
_WITHOUT_EFFECT = (
    codex.Unavailable,
    codex.Overloaded,
    codex.OpenElsewhere,
    codex.ThreadNotFound,
    codex.StaleIndex,
)


class InDoubt(CatalogError):
    """The request was sent, and may or may not have taken effect."""


def archive_failure(error: codex.AppServerError) -> CatalogError:
    failure = from_codex(error)
    if isinstance(error, _WITHOUT_EFFECT):
        return failure
    message = f"{failure.message} The session may or may not be archived."
    return InDoubt(failure.reason, message, failure.hint)


@contextmanager
def audited(
    audit: AuditLog, actor: str, chat_key: str | None, thread_id: str, host_id: str | None
) -> Iterator[None]:
    """Record the intent to archive before the block, and its outcome after it if that is known.

    The block includes the guards, so that a wait for the database cannot make them stale.
    """
    try:
        entry_id = audit.record(actor, ARCHIVE_REQUESTED, chat_key, thread_id, host_id)
    except DoctorError as error:
        message = "The session was not archived, since that could not be recorded."
        message += f" {error.finding.message}"
        raise CatalogError(UNRECORDED, message, error.finding.hint) from error

    def settle(action: str | None) -> None:
        # If this fails the intent stands, which is still true. The caller must learn the outcome.
        with suppress(DoctorError):
            audit.settle(entry_id, action)

    try:
        yield
    except InDoubt:
        raise
    except (CatalogError, DoctorError):
        settle(None)
        raise
    settle("archive")
