"""Whether a session can be continued or archived. No I/O."""

from collections.abc import Sequence
from typing import Literal

from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.rows import Row

_NO_INTERRUPT = "Let it finish, or stop it where it runs. Archiving is no way to interrupt."
_HOLDS = {
    "BOUND": ("A chat runs on that session, or on a sub-agent of it.", None),
    "BRANCH_PENDING": (
        "A chat continues that session, and needs it until its own first turn.",
        "Send that chat a message first.",
    ),
}


def refusal_to(
    action: Literal["continue", "archive"], session: Row, descendants: Sequence[Row] = ()
) -> CatalogError | None:
    """Why the action is refused, or None. The rows carry their status and their chats' holds."""
    if action == "continue" and session.chat_key:
        return None
    if session.status == "active":
        hint = _NO_INTERRUPT if action == "archive" else "Wait until it finishes."
        return CatalogError("ACTIVE", "The session is running a turn.", hint)
    if session.status not in ("idle", "notLoaded"):
        hint = "Look at it in Codex first."
        return CatalogError("ERRORED", "The session is in an error state.", hint)
    if action == "continue":
        return None
    if any(row.status == "active" for row in descendants):
        message = "A sub-agent of the session is running a turn."
        return CatalogError("ACTIVE", message, _NO_INTERRUPT)
    hold = next((row.hold for row in (session, *descendants) if row.hold), None)
    return CatalogError(hold, *_HOLDS[hold]) if hold else None
