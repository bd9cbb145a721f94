"""Selects sessions to archive by age and folder. In doubt, a session is left out."""

import os
from datetime import datetime
from pathlib import PurePath
from typing import Any, NamedTuple

from doctor.runtime.client.catalog import last_used


class SessionSelection(NamedTuple):
    used_before: float | None
    # One folder, as it was written and with its links resolved.
    folders: frozenset[PurePath]

    @classmethod
    def of(cls, older_than: int | None, cwd: str | None, now: float) -> "SessionSelection":
        return cls(
            None if older_than is None else now - older_than,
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


def _spellings(cwd: str) -> frozenset[PurePath]:
    folder = os.path.expanduser(cwd)  # noqa: PTH111 - Path.expanduser raises for an unknown user.
    return frozenset(PurePath(spell(folder)) for spell in (os.path.abspath, os.path.realpath))
