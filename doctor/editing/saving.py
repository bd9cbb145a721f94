"""Writes a revision to disk, and undoes it."""

from pathlib import Path

from doctor.config.environment import Environment
from doctor.documents.writing.history import Step
from doctor.documents.writing.problems import READ_ONLY, refusal
from doctor.documents.writing.transaction import Writer, require_writable_files
from doctor.editing.revision import Revision


def save(revision: Revision, in_place: bool = False) -> Path:
    """Write every changed file, or none. Returns the folder that holds the backups."""
    loaded = revision.before
    read = {
        source.path: source.text.encode() if source.exists else None for source in loaded.sources
    }
    current, steps = dict(read), []
    for source, text in revision.steps:
        steps.append(Step(source.path, current[source.path], text.encode()))
        current[source.path] = steps[-1].after
    return _writer(loaded.source.path, loaded.environment).write(steps, read, in_place)


def require_writable(revision: Revision) -> None:
    """Raise early if `save` is sure to refuse."""
    if revision.steps:
        _writer(revision.before.source.path, revision.before.environment)
        require_writable_files([source.path for source in revision.changed])


def undo(path: Path, environment: Environment) -> list[Path]:
    return _writer(path, environment).undo()


def recover(path: Path, environment: Environment) -> None:
    """Roll back an interrupted write. Call it before reading a config to change it."""
    if not environment.read_only_switch:
        _writer(path, environment).recover()


def _writer(path: Path, environment: Environment) -> Writer:
    if switch := environment.read_only_switch:
        message = f"{switch}=1 says that the config is managed elsewhere."
        raise refusal(READ_ONLY, path, message, "Make the change where the config comes from.")
    return Writer(path, environment.include_roots)
