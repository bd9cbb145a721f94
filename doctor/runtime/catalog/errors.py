"""Why a host failed or an action was refused, in words that any client may see."""

from collections.abc import Iterator
from contextlib import contextmanager

from doctor.runtime.app_server import errors as codex

READ_ONLY_HINT = (
    "Do it on its own machine, or start that node with --allow-control and approve its request: "
    "codex-doctor nodes pending."
)


class CatalogError(Exception):
    """A failure or refusal. `reason` is a stable name for programs, such as OPEN_ELSEWHERE."""

    def __init__(self, reason: str, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.hint = hint


# The first match counts. Anything else is APP_SERVER_UNAVAILABLE, as OpenClaw calls it.
_REASONS: tuple[tuple[type[codex.AppServerError], str], ...] = (
    (codex.OpenElsewhere, "OPEN_ELSEWHERE"),
    (codex.BadThreadId, "INVALID_THREAD_ID"),
    (codex.ThreadNotFound, "NOT_FOUND"),
    (codex.BadCursor, "INVALID_CURSOR"),
    (codex.ReplyTooLarge, "PAGE_TOO_LARGE"),
    (codex.StorageFailed, "UNREADABLE"),
    (codex.StaleIndex, "UNREADABLE"),
    (codex.TooOld, "CODEX_TOO_OLD"),
    (codex.StillStarting, "STILL_STARTING"),
)


def from_codex(error: codex.AppServerError) -> CatalogError:
    reasons = (reason for kind, reason in _REASONS if isinstance(error, kind))
    return CatalogError(next(reasons, "APP_SERVER_UNAVAILABLE"), str(error), error.finding.hint)


@contextmanager
def catalog_errors() -> Iterator[None]:
    """Raise Codex's failures as CatalogError."""
    try:
        yield
    except codex.AppServerError as error:
        raise from_codex(error) from error


def bad_cursor() -> CatalogError:
    return CatalogError(
        "INVALID_CURSOR", "That cursor is not valid here.", "Start again from the first page."
    )
