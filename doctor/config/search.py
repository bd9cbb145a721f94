"""Searching folders for configs."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from doctor.documents.problems import MAX_FILE_BYTES

_SKIPPED_FOLDERS = {".git", ".hg", ".venv", "venv", "node_modules", ".codex-doctor"}
_SUFFIXES = (".json", ".json5", ".jsonc", ".yaml", ".yml", ".toml", ".j2", ".tpl", ".nix")
_CONFIG_NAME = re.compile(r"(?:.*[._-])?(?:openclaw|clawdbot)\.json[5c]?")
# Parsing is slow and a broken file is reported, so a file must first look like our business.
_MENTION = re.compile(
    rb"""openclaw\.json["']?[ \t]*:|\$include|codex-supervisor"""
    rb"""|plugins["']?(?:\.entries|\s*[:=\]](?s:.{0,2000}?)(?:entries|codex))""",
    re.I,
)


def search(folder: Path) -> list[str]:
    """The files that may hold a config, and folders that cannot be listed."""
    found = []
    for name in _walk(str(folder)):
        try:
            with Path(name).open("rb") as stream:
                content = stream.read(MAX_FILE_BYTES)
        except OSError:
            found.append(name)
            continue
        if _CONFIG_NAME.fullmatch(Path(name).name) or _MENTION.search(content):
            found.append(name)
    return found


def _walk(folder: str) -> Iterator[str]:
    unlistable: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unlistable.append):
        # Kubernetes keeps a mounted volume's real files in `..data` and links to them.
        folders[:] = sorted(f for f in folders if f not in _SKIPPED_FOLDERS and f[:2] != "..")
        for name in sorted(names):
            path = os.path.join(parent, name)  # noqa: PTH118
            is_file = os.path.isfile(path)  # noqa: PTH113
            if name.lower().endswith(_SUFFIXES) and (is_file or _CONFIG_NAME.fullmatch(name)):
                yield path
    yield from (error.filename for error in unlistable)
