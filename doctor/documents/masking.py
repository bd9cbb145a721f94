"""Hides parts of a text that is about to be shown, keeping every offset.

Of a config, only what `harmless` knows is shown. That table is imported when it is first needed,
since a healthy config shows nothing.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

Span = tuple[int, int]
# The keys that lead to a value, without the indexes of lists.
Keys = tuple[str, ...]

HIDDEN = "\ue000"

_shows_secrets = ContextVar("shows_secrets", default=False)
_SPACED = re.compile(f"(?<={HIDDEN}) +(?={HIDDEN})")


@contextmanager
def showing_secrets() -> Iterator[None]:
    """Show configs as they are written, for `--show-secrets`."""
    token = _shows_secrets.set(True)
    try:
        yield
    finally:
        _shows_secrets.reset(token)


def shows_secrets() -> bool:
    return _shows_secrets.get()


def keep_only(text: str, shown: Iterable[Span], keep_spaces: bool = False) -> str:
    """Hide all other places. Spaces between two hidden words are hidden in any case."""

    def hide(part: str) -> str:
        return re.sub(r"\S", HIDDEN, part) if keep_spaces else HIDDEN * len(part)

    parts, done = [], 0
    for start, end in sorted(shown):
        parts += [hide(text[done:start]), text[max(start, done) : end]]
        done = max(done, end)
    return _SPACED.sub(lambda gap: HIDDEN * len(gap[0]), "".join(parts) + hide(text[done:]))


def show(masked: str) -> str:
    """Masked text for a person. The mask does not give away a secret's length."""
    return re.sub(f"{HIDDEN}+", "***", masked)


def show_url(url: str) -> str:
    """A URL without its user, path, query and fragment. A socket is named like any file."""
    from doctor.documents import harmless

    if shows_secrets() or (
        url.startswith("unix://") and harmless.file(url.removeprefix("unix://"))
    ):
        return url
    return show(keep_only(url, harmless.shown_parts(("url",), url)))


def show_name(name: str) -> str:
    """An id, or a label that serves as one, unless it is more than a few words."""
    from doctor.documents import harmless

    if shows_secrets() or harmless.name(name.replace(" ", "-")):
        return name
    return show(keep_only(name, harmless.shown_parts(None, name)))


def show_keys(path: Sequence[str | int]) -> Iterator[str]:
    """The steps of a path, without the keys that may be secrets."""
    from doctor.documents import harmless

    in_private = False
    for step in path:
        is_shown = isinstance(step, int) or harmless.is_harmless_key(step, in_private)
        yield str(step) if is_shown or shows_secrets() else "***"
        in_private = in_private or (isinstance(step, str) and harmless.is_private(step))
