"""The configs that a change to some files bears on."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from doctor.config.environment import Environment
from doctor.config.includes import INCLUDE
from doctor.config.load import load_file
from doctor.config.search import search
from doctor.config.sharing import Sharing
from doctor.documents.problems import NO_CONFIG
from doctor.documents.source import read_file
from doctor.findings import DoctorError


def affected_configs(
    changed: Sequence[Path], environment: Environment, at: str | None
) -> list[str]:
    """The files under the working directory that may be, or that include, one of the changed."""
    candidates = [os.path.normpath(name) for name in search(Path())]
    sharing = Sharing(environment, at)
    sharing.learn(candidates)
    includers = dict(_includers(candidates))
    broken = {name for name in includers if _is_broken(name, environment, at)}
    by_real_name = {os.path.realpath(name): name for name in candidates}

    def suspects(path: str | Path) -> set[str]:
        """What a broken config includes is unknown, and this change may be what broke it."""
        return broken & _mentioning(Path(path), includers) if broken else set()

    affected: set[str] = set()
    for path in changed:
        if wholes := {*sharing.configs_including(path), *suspects(path)}:
            # In a cycle none is outermost, and all are kept.
            affected |= {name for name in wholes if suspects(name) <= {name}} or wholes
        elif name := by_real_name.get(os.path.realpath(path)):
            affected.add(name)
    return sorted(affected)


def _includers(names: Sequence[str]) -> Iterator[tuple[str, str]]:
    for name in names:
        with suppress(DoctorError):
            if INCLUDE in (text := read_file(Path(name)).text):
                yield name, text


def _is_broken(name: str, environment: Environment, at: str | None) -> bool:
    try:
        load_file(Path(name), environment, at)
    except DoctorError as error:
        return error.finding.code != NO_CONFIG
    return False


def _mentioning(part: Path, includers: Mapping[str, str]) -> set[str]:
    """The files that name the part, or name a file that does."""
    found: set[str] = set()
    pending = [part]
    while pending:
        target = pending.pop()
        for name, text in includers.items():
            if name not in found and _mentions(name, text, target):
                found.add(name)
                pending.append(Path(name))
    return found


def _mentions(name: str, text: str, part: Path) -> bool:
    relative = Path(os.path.relpath(part, Path(name).parent)).as_posix()
    return bool(re.search(rf"""["'](\./)?{re.escape(relative)}["']""", text))
