"""Putting a revision on disk, and taking it back."""

from pathlib import Path

from doctor.config.environment import Environment
from doctor.config.revision import Revision
from doctor.documents.writing.history import Step
from doctor.documents.writing.problems import READ_ONLY, refusal
from doctor.documents.writing.transaction import Writer, require_writable_files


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
    """Refuse now what `save` is sure to refuse."""
    if revision.steps:
        _writer(revision.before.source.path, revision.before.environment)
        require_writable_files([source.path for source in revision.changed])


def undo(path: Path, environment: Environment) -> list[Path]:
    return _writer(path, environment).undo()


def recover(path: Path, environment: Environment) -> None:
    """Call before reading a config that is about to be changed."""
    if not environment.read_only_switch:
        _writer(path, environment).recover()


def _writer(path: Path, environment: Environment) -> Writer:
    if switch := environment.read_only_switch:
        message = f"{switch}=1 says that the config is managed elsewhere."
        raise refusal(READ_ONLY, path, message, "Make the change where the config comes from.")
    return Writer(path, environment.include_roots)
