"""Thread ids that are given by their first characters. No I/O."""

import re
from collections.abc import Iterable

from doctor.runtime.catalog.errors import CatalogError

_NAMED = 5


def is_prefix(given: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{1,31}", _digits(given)))


def complete(prefix: str, thread_ids: Iterable[str], *, archived: bool = False) -> str:
    """The one id that starts so, of the listed sessions or of the archived ones."""
    start = _digits(prefix)
    found = sorted({id for id in thread_ids if _digits(id).startswith(start)}, reverse=True)
    if not found:
        which = "archived" if archived else "listed"
        raise CatalogError("NOT_FOUND", f"No {which} session's id starts with {prefix.strip()}.")
    if len(found) > 1:
        named = ", ".join(found[:_NAMED]) + ", …" * (len(found) > _NAMED)
        message = f"The ids of {len(found):,} sessions start with {prefix.strip()}: {named}"
        raise CatalogError("AMBIGUOUS", message, "Give more of the id.")
    return found[0]


def _digits(text: str) -> str:
    return text.strip().lower().replace("-", "")
