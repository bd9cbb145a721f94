"""Finds the configs that are, or include, some changed files."""

import os
from collections.abc import Sequence
from pathlib import Path

from doctor.config.environment import Environment
from doctor.config.search import Found, has_config_name, search
from doctor.documents.formats import FORMATS
from doctor.documents.source import read_file
from doctor.editing.sharing import Sharing
from doctor.findings import CannotRun


def affected_configs(changed: Sequence[Path], environment: Environment, at: str | None) -> Found:
    """The files under the working directory that are, or that include, one of the changed."""
    candidates, others = ([*map(os.path.normpath, names)] for names in search(Path()))
    sharing = Sharing(environment, at)
    sharing.learn(candidates)
    by_real_name = {os.path.realpath(name): name for name in candidates}

    affected = {name for name in candidates if _may_hide(Path(name), changed)}
    unread = set()
    for path in changed:
        if wholes := sharing.configs_including(path):
            affected.update(wholes)
        elif name := by_real_name.get(os.path.realpath(path)):
            affected.add(name)
        else:
            unread.add(os.path.relpath(path))
    return Found(sorted(affected), sorted(unread.intersection(others)))


def _may_hide(candidate: Path, changed: Sequence[Path]) -> bool:
    """Whether it cannot be read, and may hold or include one of the changed files."""
    if os.path.isdir(candidate):  # noqa: PTH112
        return any(_is_under(path, candidate) for path in changed)
    parts = (path for path in changed if FORMATS.get(path.suffix.lower()) == "json5")
    if has_config_name(candidate) and any(_is_under(path, candidate.parent) for path in parts):
        try:
            read_file(candidate)
        except CannotRun:
            return True
    return False


def _is_under(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))
