"""Finds the values that doctor moved from a config to OpenClaw's state database."""

import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from doctor.targets.values import KeyPath, at, leaves

_ABSENT: Any = object()


def read_state(state: Path) -> dict[str, Any]:
    """The settings in a scratch home's database. Older releases have none."""
    query = "SELECT state_key, value_json FROM config_machine_state"
    with suppress(sqlite3.Error), closing(sqlite3.connect(state / "state/openclaw.sqlite")) as db:
        return {key: json.loads(value) for key, value in db.execute(query)}
    return {}


def moved_to_state(before: Any, after: Any, state: dict[str, Any]) -> list[KeyPath]:
    """The removed settings that hold a value which the database has under the same name."""
    stored = {_named((*str(top).split("."), *rest), value) for (top, *rest), value in leaves(state)}
    found: dict[KeyPath, None] = {}
    for path, value in leaves(before):
        if _named(path, value) in stored and _is_gone(path, after):
            # Of a table of records, the database may keep only a part of each.
            tables = (path[:end] for end in range(2, len(path) - 1) if _is_gone(path[:end], after))
            found[next(tables, path)] = None
    return [path for path in found if path[:2] != ("agents", "list")]


def _is_gone(path: KeyPath, after: Any) -> bool:
    return at(after, *path, default=_ABSENT) is _ABSENT


def _named(path: KeyPath, value: Any) -> tuple[KeyPath, str]:
    """With its section, since a name such as `enabled` is everywhere."""
    return path[-2:], json.dumps(value)
