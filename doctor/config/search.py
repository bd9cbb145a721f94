"""Searching folders for configs."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from doctor.documents.formats import CONFIG_NAME, FORMATS
from doctor.documents.problems import MAX_FILE_BYTES
from doctor.documents.templates import TEMPLATE_SUFFIXES

_SKIPPED_FOLDERS = {".git", ".hg", ".venv", "venv", "node_modules", ".codex-doctor"}
_SUFFIXES = (*FORMATS, *TEMPLATE_SUFFIXES)
# Parsing is slow and a broken file is reported, so a file must first look like our business.
# A slash tells a package in a lock file from the plugin's id.
_MENTION = re.compile(
    rb"""openclaw\.json["']?[ \t]*[:=]|\$include|(?<!/)codex-supervisor"""
    rb"""|configOverrides|OpenClawInstance"""
    rb"""|plugins["']?(?:\.["']?entries|\s*[:=\]](?s:.{0,2000}?)(?:entries|codex))""",
    re.I,
)
_LIKELY_NAME = re.compile(r"openclaw\.(?:ya?ml|toml|json[5c]?\.\w+)")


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
        base = Path(name).name
        if CONFIG_NAME.fullmatch(base) or _LIKELY_NAME.fullmatch(base) or _MENTION.search(content):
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
            if name.lower().endswith(_SUFFIXES) and (is_file or CONFIG_NAME.fullmatch(name)):
                yield path
    yield from (error.filename for error in unlistable)
