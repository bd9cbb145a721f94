"""Finds which configs include which files.

A part cannot be judged or migrated alone: what denies or overrides it may be elsewhere.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from doctor.config.environment import Environment
from doctor.config.includes import INCLUDE
from doctor.config.load import load_file
from doctor.documents.problems import NO_CONFIG
from doctor.documents.source import read_file
from doctor.findings import Code, DoctorError, Severity

PART = Code("file.part", Severity.INFO, "The file is checked where it is included.")
_FILE_NAME = re.compile(r"""["']([^"'\n\0]+\.json[5c]?)(?=["'])""")


class Sharing:
    def __init__(self, environment: Environment, at: str | None) -> None:
        self._environment = environment
        self._at = at
        self._seen: set[str] = set()
        self._folders: set[Path] = set()
        self._includers: dict[str, list[str]] = {}

    def learn(self, names: Iterable[str]) -> None:
        """Note what these files include. One that cannot be read is reported in its own turn."""
        for name in names:
            with suppress(DoctorError):
                if INCLUDE in read_file(Path(name)).text and _real(name) not in self._seen:
                    self._seen.add(_real(name))
                    for part in self._parts_of(Path(name)):
                        self._includers.setdefault(_real(part), []).append(name)

    def learn_neighbours(self, config: Path) -> None:
        if config.parent not in self._folders:
            self._folders.add(config.parent)
            self.learn(str(p) for end in ("json", "json5") for p in config.parent.glob(f"*.{end}"))

    def configs_including(self, path: str | Path) -> list[str]:
        names = self._includers.get(_real(path), []) if self._includers else []
        return [name for name in names if _real(name) not in self._includers]

    def _parts_of(self, config: Path) -> Iterable[Path]:
        try:
            return load_file(config, self._environment, self._at).includes
        except DoctorError as error:
            return () if error.finding.code == NO_CONFIG else _mentioned_in(config)


def _mentioned_in(config: Path) -> list[Path]:
    """The files that a broken config may include: any that it leads to by name."""
    found = {_real(config): config}
    pending = [config]
    while pending:
        path = pending.pop()
        with suppress(DoctorError):
            text = read_file(path).text
            for name in _FILE_NAME.findall(text) if INCLUDE in text else ():
                part = path.parent / name
                if _real(part) not in found:
                    found[_real(part)] = part
                    pending.append(part)
    return list(found.values())[1:]


def _real(path: str | Path) -> str:
    return os.path.realpath(path)
