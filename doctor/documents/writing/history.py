"""Stores each write's backups, and the journal that `undo` and recovery read.

    <config's folder>/.codex-doctor/<config's name>/<number>-<UTC time>/
        1-openclaw.json     what the file of step 1 held before that step
        journal.json        written last: without it, no file has been touched

The journal, format 1, is `{version, inPlace, steps: [{path, before, after}]}`. Paths are relative
to the config's folder. `before` and `after` are SHA-256 digests, and `before` is null for a file
that the write created. A change of state renames the journal, which needs no room on the disk.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

from doctor.documents.writing import files
from doctor.documents.writing.problems import BAD_RECORD, HISTORY_FOLDER, refusal

FORMAT_VERSION = 1

State = Literal["writing", "written", "undoing", "abandoned"]
_JOURNALS: dict[State, str] = {
    "writing": "journal.writing.json",
    "written": "journal.json",
    "undoing": "journal.undoing.json",
    "abandoned": "journal.abandoned.json",
}


class Step(NamedTuple):
    path: Path
    # None when the step creates the file.
    before: bytes | None
    after: bytes


class RecordedStep(NamedTuple):
    path: Path
    backup: Path
    before: str | None
    after: str


@dataclass
class Record:
    folder: Path
    state: State
    in_place: bool
    steps: list[RecordedStep]

    def enter(self, state: State) -> None:
        (self.folder / _JOURNALS[self.state]).rename(self.folder / _JOURNALS[state])
        self.state = state
        files.sync_folder(self.folder)

    def discard(self) -> None:
        (self.folder / _JOURNALS[self.state]).unlink()
        remove_folder(self.folder)

    def saved(self, step: RecordedStep) -> bytes | None:
        content = files.content_of(step.backup)
        if digest(content) != step.before:
            raise refusal(BAD_RECORD, step.backup, "The backup is missing or has been changed.")
        return content


def digest(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


def folders(config: Path) -> list[Path]:
    """The records' folders, oldest first. Numbers order them, since clocks can go back."""
    found = (config.parent / HISTORY_FOLDER / config.name).glob("[0-9][0-9][0-9][0-9]*-*Z")
    return sorted(found, key=lambda folder: (len(folder.name), folder.name))


def state_of(folder: Path) -> State | None:
    return next((state for state, name in _JOURNALS.items() if (folder / name).exists()), None)


def begin(config: Path, steps: Sequence[Step], in_place: bool) -> Record:
    earlier = folders(config)
    number = int(earlier[-1].name.partition("-")[0]) + 1 if earlier else 1
    name = f"{number:04}-{datetime.now(UTC):%Y-%m-%dT%H%M%SZ}"
    folder = config.parent / HISTORY_FOLDER / config.name / name
    try:
        _fill(folder, config, steps, in_place)
    except BaseException:
        remove_folder(folder)
        raise
    return read_record(config, folder)


def _fill(folder: Path, config: Path, steps: Sequence[Step], in_place: bool) -> None:
    owner = config if config.exists() else config.parent

    def create(path: Path, data: bytes, mode: int = 0o600) -> None:
        files.create(path, data, mode)
        files.give_to_owner_of(owner, path)

    top = folder.parent.parent
    for level in (top, folder.parent, folder):
        if not level.exists():
            level.mkdir(0o700)
            files.give_to_owner_of(owner, level)
    if not (top / ".gitignore").exists():
        create(top / ".gitignore", b"# Backups can hold secrets.\n*\n")
    entries = []
    for number, step in enumerate(steps, 1):
        backup = folder / f"{number}-{step.path.name}"
        if step.before is not None:
            files.create(backup, step.before, step.path.stat().st_mode & 0o600)
            files.give_to_owner_of(step.path, backup)
        path = os.path.relpath(step.path, config.parent)
        entries.append({"path": path, "before": digest(step.before), "after": digest(step.after)})
    journal = {"version": FORMAT_VERSION, "inPlace": in_place, "steps": entries}
    create(folder / "journal.tmp", json.dumps(journal, indent=2).encode())
    (folder / "journal.tmp").rename(folder / _JOURNALS["writing"])
    for level in (folder, folder.parent, top, top.parent):
        files.sync_folder(level)


def read_record(config: Path, folder: Path) -> Record:
    state = state_of(folder) or "writing"
    path = folder / _JOURNALS[state]
    try:
        journal = json.loads(path.read_bytes())
        if journal["version"] > FORMAT_VERSION:
            message = "A newer codex-doctor made this record."
            raise refusal(BAD_RECORD, path, message, "Upgrade, or copy the backups back by hand.")
        steps = []
        for number, entry in enumerate(journal["steps"], 1):
            file = Path(os.path.normpath(config.parent / entry["path"]))
            backup = folder / f"{number}-{file.name}"
            steps.append(RecordedStep(file, backup, entry["before"], entry["after"]))
        return Record(folder, state, journal["inPlace"], steps)
    except (ValueError, LookupError, TypeError) as error:
        hint = "Copy the backups back by hand if you need them, and remove the folder."
        raise refusal(BAD_RECORD, path, "The record of the write is damaged.", hint) from error


def remove_folder(folder: Path) -> None:
    """Remove a record's folder, and ours altogether if that was the last."""
    shutil.rmtree(folder, ignore_errors=True)
    top = folder.parent.parent
    with suppress(OSError):
        folder.parent.rmdir()
    with suppress(OSError):
        if all(entry.name == ".gitignore" for entry in top.iterdir()):
            shutil.rmtree(top)
