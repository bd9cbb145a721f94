"""Searches folders for configs."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from doctor.config.mentions import windows
from doctor.documents.formats import CONFIG_NAME, FORMATS
from doctor.documents.source import read_file
from doctor.documents.templates import TEMPLATE_SUFFIXES
from doctor.findings import CannotRun

_SKIPPED_FOLDERS = {".git", ".hg", ".venv", "venv", "node_modules", ".codex-doctor"}
_SUFFIXES = (*FORMATS, *TEMPLATE_SUFFIXES)
# Parsing is slow and a broken file is reported, so a file must first look like our business.
# A slash tells a path, or a package in a lock file, from the plugin's id.
_SIGN = re.compile(
    rb"""openclaw\.json["']?[ \t]*[:=]|\$include|(?<!/)codex-supervisor"""
    rb"""|configoverrides|openclawinstance|values\.yaml["']?:\s+["']?[a-z0-9+/]{16}"""
    rb"""|plugins["']?(?:\.["']?entries|\s*[:=\]](?s:.{0,2000}?)(?:entries|codex))"""
)
_LIKELY_NAME = re.compile(r"openclaw\.(?:ya?ml|toml|json[5c]?\.\w+)")
# Each sign holds one of these, which are many times quicker to rule out.
_KEYWORDS = (
    *(b"openclaw", b"$include", b"codex-supervisor"),
    *(b"configoverrides", b"plugins", b"values.yaml"),
)
_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_GENERATED_FROM = re.compile(r"""^[^#\n]*?openclaw\.json=([^\s"'{,\]\\]+)""", re.M)
_RECORD = re.compile(rb"""["']kind["']:\s*["']codex-doctor-target["']""")


class Found(NamedTuple):
    # The files that may hold a config, and whatever could not be read to tell.
    candidates: list[str]
    # All other files. They are never parsed, since a backup of a config must stay as it is.
    others: list[str]


def search(folder: Path) -> Found:
    unlistable: list[OSError] = []
    names = list(_walk(str(folder), unlistable))
    named = {os.path.normpath(file) for name in names for file in _named_by_kustomize(name)}
    found = Found([], [])
    for name in names:
        is_named = named and os.path.normpath(name) in named
        is_likely = name.lower().endswith(_SUFFIXES) or name.endswith(_KUSTOMIZATIONS)
        is_candidate = is_named or (is_likely and _may_hold_config(Path(name)))
        (found.candidates if is_candidate else found.others).append(name)
    found.candidates.extend(error.filename for error in unlistable)
    return found


def has_config_name(path: Path) -> bool:
    return bool(CONFIG_NAME.fullmatch(path.name) or _LIKELY_NAME.fullmatch(path.name))


def is_own_text(path: Path) -> bool:
    """Whether it is a regular file of text, and no recorded target."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                start = stream.read(1024)
            is_wide = start.startswith((b"\xff\xfe", b"\xfe\xff")) or not any(start[1::2])
            return (is_wide or b"\0" not in start) and not _RECORD.search(start)
    return False


def _may_hold_config(path: Path) -> bool:
    try:
        # Opening a pipe that nobody writes to would wait for ever.
        return has_config_name(path) or not path.is_file() or _shows_sign(path)
    except OSError:
        return True


def _shows_sign(path: Path) -> bool:
    for _, text in windows(path):
        if any(keyword in text for keyword in _KEYWORDS) and _SIGN.search(text):
            return not _RECORD.search(text[:1024])
    return False


def _named_by_kustomize(name: str) -> list[Path]:
    """The files that a generator turns into `openclaw.json`, whatever they are called."""
    if name.endswith(_KUSTOMIZATIONS):
        with suppress(CannotRun):
            files = _GENERATED_FROM.findall(read_file(Path(name)).text)
            return [Path(name).parent / file for file in files]
    return []


def _walk(folder: str, unlistable: list[OSError]) -> Iterator[str]:
    for parent, folders, names in os.walk(folder, onerror=unlistable.append):
        # Kubernetes keeps a mounted volume's real files in `..data` and links to them.
        folders[:] = sorted(f for f in folders if f not in _SKIPPED_FOLDERS and f[:2] != "..")
        # Docker makes a folder in place of a missing file that it is told to mount.
        for name in sorted([*names, *filter(CONFIG_NAME.fullmatch, folders)]):
            # Emacs locks a file with a link that leads nowhere.
            if not name.startswith(".#"):
                yield os.path.join(parent, name)  # noqa: PTH118
