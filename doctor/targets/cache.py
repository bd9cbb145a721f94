"""The private folder for fetched releases, records and rehearsals. It is safe to delete."""

import hashlib
import json
import os
import tempfile
from pathlib import Path
from typing import Any

from doctor.config.environment import Environment
from doctor.targets.problems import TargetError

# Part of every path. Raise it when an entry's shape changes, or what a run would yield.
FORMAT = 1


def cache_folder(environment: Environment, name: str) -> Path:
    usual = environment.get("XDG_CACHE_HOME") or environment.user_home / ".cache"
    top = environment.cwd / (environment.get("CODEX_DOCTOR_CACHE") or Path(usual, "codex-doctor"))
    versioned = top / f"v{FORMAT}"
    try:
        for folder in (top, versioned, versioned / name):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        # It holds code that is run and verdicts that are believed, so it must be the user's own.
        versioned.chmod(0o700)
    except OSError as error:
        message = f"The cache {top} cannot be written: {str(error.strerror).lower()}."
        hint = "Set CODEX_DOCTOR_CACHE to a folder of your own."
        raise TargetError(message, hint) from None
    return (versioned / name).resolve()


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, separators=(",", ":")).encode()).hexdigest()


def read_entry(path: Path) -> Any:
    """A cached entry, or None if it is absent or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def write_entry(path: Path, text: str) -> None:
    descriptor, name = tempfile.mkstemp(dir=path.parent)
    with os.fdopen(descriptor, "w", encoding="utf-8") as stream:
        stream.write(text)
    Path(name).replace(path)
