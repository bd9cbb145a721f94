"""Which sessions `archive --older-than` and `--cwd` mean. In doubt, a session is left out."""

import os
import re
from datetime import datetime
from pathlib import PurePath
from typing import Any, NamedTuple

import typer

from doctor.cli.session_table import last_used

_SECONDS = {"h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}


class Selection(NamedTuple):
    used_before: float | None
    # One folder, as it was written and with its links resolved.
    folders: frozenset[PurePath]

    @classmethod
    def of(cls, older_than: str | None, cwd: str | None, now: float) -> "Selection":
        return cls(
            None if older_than is None else now - _seconds(older_than),
            frozenset() if cwd is None else _spellings(cwd),
        )

    def includes(self, session: dict[str, Any]) -> bool:
        used = last_used(session)
        old = self.used_before is None or (used is not None and used < self.used_before)
        cwd = PurePath(str(session.get("cwd", "")))
        return old and (not self.folders or any(map(cwd.is_relative_to, self.folders)))

    def is_too_recent(self, item: dict[str, Any]) -> bool:
        """Whether a transcript item shows a use that the session's row did not."""
        try:
            time = datetime.fromisoformat(item["timestamp"]).timestamp()
        except (KeyError, TypeError, ValueError):
            return False  # Old histories have no times, so the row is all there is to go by.
        return self.used_before is not None and time >= self.used_before


def _seconds(age: str) -> int:
    # There is no "m", which some would read as minutes and others as months.
    if match := re.fullmatch(r"([1-9][0-9]{0,5})([hdwy])", age):
        return int(match[1]) * _SECONDS[match[2]]
    raise typer.BadParameter("Write an age such as 12h, 30d, 8w or 1y.", param_hint="--older-than")


def _spellings(cwd: str) -> frozenset[PurePath]:
    # An unset shell variable must not come to mean the current folder.
    if not cwd.strip():
        raise typer.BadParameter("The folder's name is empty.", param_hint="--cwd")
    folder = os.path.expanduser(cwd)  # noqa: PTH111 - Path.expanduser raises for an unknown user.
    return frozenset(PurePath(spell(folder)) for spell in (os.path.abspath, os.path.realpath))
