"""Empty files that stand in for the commands of secret providers.

Validation runs no such command, but checks its file, which a sandbox hides.
"""

import copy
import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from doctor.targets import paths
from doctor.targets.values import REFERENCE, at, object_at, texts_at

PROVIDERS = ("secrets", "providers")
_OWN_PROGRAM = stat.S_IFREG | 0o700


class SecretCommand(NamedTuple):
    # The provider's position, since its name may be hidden.
    number: int
    # None if the file is absent or another user's, as it may be where OpenClaw does not run.
    mode: int | None
    is_in_trusted_folder: bool


def secret_commands(config: Any, variables: Mapping[str, str]) -> Iterator[SecretCommand]:
    """Describe the file of each command that has an absolute path."""

    def filled(text: str) -> Path:
        return Path(os.path.normpath(REFERENCE.sub(lambda m: variables.get(m[1], m[0]), text)))

    for number, provider in enumerate(object_at(config, *PROVIDERS).values()):
        command = at(provider, "command")
        if isinstance(command, str) and (file := filled(command)).is_absolute():
            folders = map(filled, texts_at(provider, "trustedDirs"))
            yield SecretCommand(number, _mode_of(file), any(map(file.is_relative_to, folders)))


def with_empty_commands(config: Any, commands: Sequence[SecretCommand], root: Path) -> Any:
    """Make each file under `root`, and return a copy of the config that names it."""
    config = copy.deepcopy(config)
    providers = list(object_at(config, *PROVIDERS).values())
    for number, mode, is_in_trusted_folder in commands:
        provider = providers[number]
        name = "/" + REFERENCE.sub(r"\1", provider["command"]).lstrip("/")
        file = Path(paths.move_in(name, root))
        try:
            _make(file, mode or _OWN_PROGRAM)
        except (OSError, ValueError):
            # No file can have this name, and the release will say so.
            continue
        provider["command"] = str(file)
        if is_in_trusted_folder:
            provider["trustedDirs"].append(str(file.parent))
    return config


def _mode_of(file: Path) -> int | None:
    try:
        status = file.lstat()
    except (OSError, ValueError):
        return None
    is_own = not hasattr(os, "getuid") or status.st_uid == os.getuid()
    return status.st_mode if is_own or stat.S_ISLNK(status.st_mode) else None


def _make(file: Path, mode: int) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    if os.path.lexists(file):
        return
    if stat.S_ISLNK(mode):
        file.symlink_to(".")
    elif stat.S_ISDIR(mode):
        file.mkdir()
    else:
        file.touch()
        file.chmod(mode & 0o777)
