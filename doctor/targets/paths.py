"""Moves every path that a config names into the scratch folder, and back."""

import re
from pathlib import Path
from typing import Any

from doctor.targets.values import map_text

_ABSOLUTE = re.compile(r"^(\s*(?:(?:file|unix)://)?)([/\\]|[A-Za-z]:[/\\])")
_UP = re.compile(r"(?<![^/\\\s])\.\.(?![^/\\\s])")
_UP_STAND_IN = ".folder-above"


def move_in(config: Any, root: Path) -> Any:
    """Paths from `~` and relative ones need no moving: they start from the scratch home."""

    def moved(text: str) -> str:
        text = _UP.sub(_UP_STAND_IN, text)
        return _ABSOLUTE.sub(lambda found: f"{found[1]}{_prefix(root, found[2])}{found[2]}", text)

    return map_text(config, moved)


def move_out(config: Any, root: Path) -> Any:
    def moved(text: str) -> str:
        text = text.replace(_prefix(root, "C:"), "").replace(_prefix(root, "/"), "")
        return text.replace(_UP_STAND_IN, "..")

    return map_text(config, moved)


def _prefix(root: Path, start: str) -> str:
    return str(root) if start == "/" else f"{root}/.drive/"
