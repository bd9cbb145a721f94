"""Writes a config's files all together or not at all, and undoes a write.

Backups and the journal are durable before the first file is touched. Steps are ordered so that
every state on the way is a safe config, and going back visits the same states in reverse. A
write that is cut short is taken back: by ourselves on an error, by a guardian process if we are
killed, and by the next write or undo after a power loss.
"""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from doctor.documents.writing import files, history
from doctor.documents.writing.history import Record, RecordedStep, Step, digest
from doctor.documents.writing.lock import locked
from doctor.documents.writing.problems import (
    BAD_RECORD,
    CHANGED,
    FAILED,
    NOTHING_TO_UNDO,
    READ_ONLY,
    refusal,
)
from doctor.findings import Refusal
from doctor.system import require_posix


@dataclass(frozen=True)
class Writer:
    config: Path
    # The folders besides the config's own in which its files may be.
    roots: Sequence[Path] = ()

    def write(
        self, steps: Sequence[Step], read: Mapping[Path, bytes | None], in_place: bool = False
    ) -> Path:
        """Write the steps if the files in `read` are unchanged. Returns the backups' folder."""
        with self._failing_plainly():
            paths = [step.path for step in steps]
            require_writable_files(paths)
            self.config.parent.mkdir(0o700, parents=True, exist_ok=True)
            with self._guarded(len(steps)), locked([self.config, *map(Path.resolve, paths)]):
                self._recover()
                for path, content in read.items():
                    _require_unchanged(path, digest(content))
                record = history.begin(self.config, steps, in_place)
                reached = 0
                try:
                    for step in steps:
                        _require_unchanged(step.path, digest(step.before))
                        reached += 1
                        _put(step.path, step.after, in_place and step.before is not None)
                    record.enter("written")
                except BaseException:
                    del record.steps[reached:]
                    self._roll_back_unfinished(record)
                    raise
                return record.folder

    def undo(self) -> list[Path]:
        """Take back the last write. Returns the files restored."""
        with self._failing_plainly():
            if self.recover():
                return [self.config]
            record = self._last_written()
            final = {step.path: step.after for step in record.steps}
            require_writable_files(list(final))
            with self._guarded(len(record.steps)), locked([self.config, *map(Path.resolve, final)]):
                if self._last_written().folder != record.folder:
                    raise refusal(CHANGED, self.config, "Another write came in between.")
                hint = f"Undoing would lose that change. The backups are in {record.folder}."
                for path, expected in final.items():
                    _require_unchanged(path, expected, "since our write", hint)
                for step in record.steps:
                    record.saved(step)
                record.enter("undoing")
                self._go_back(record)
            return list(final)

    def recover(self) -> bool:
        """Roll back any interrupted write. Returns whether that restored a file."""
        with self._failing_plainly():
            unfinished = self._unfinished()
            if not unfinished:
                return False
            with locked([self.config, *(step.path.resolve() for step in self._steps(unfinished))]):
                return self._recover()

    def is_half_written(self) -> bool:
        """Whether some of a write's files may have changed and others not. Writes nothing."""
        with suppress(OSError, Refusal):
            return len(self._steps(self._unfinished())) > 1
        return False

    def _steps(self, folders: list[Path]) -> list[RecordedStep]:
        """A record's steps. Safe without the lock, while a live writer moves the record."""
        steps = []
        for folder in folders:
            with suppress(FileNotFoundError):
                steps += self._read(folder).steps
        return steps

    def _unfinished(self) -> list[Path]:
        folders = history.folders(self.config)
        return [f for f in folders if history.state_of(f) not in ("written", "abandoned")]

    def _recover(self) -> bool:
        restored = False
        for folder in reversed(self._unfinished()):
            if history.state_of(folder) is None:
                history.remove_folder(folder)
                continue
            record = self._read(folder)
            final = {step.path: step.after for step in record.steps}
            is_complete = all(digest(files.content_of(p)) == after for p, after in final.items())
            if record.state == "writing" and is_complete:
                record.enter("written")
            else:
                restored |= self._roll_back_unfinished(record)
        return restored

    def _roll_back_unfinished(self, record: Record) -> bool:
        """Take an unfinished write back, unless that would undo somebody else's work."""
        known = {(s.path, state) for s in record.steps for state in (s.before, s.after)}
        # A stranger's change may rest on our earlier steps. What is there is safe, so it stays.
        if any(not known & _states(step.path) for step in record.steps):
            record.enter("abandoned")
            return False
        return self._go_back(record)

    def _go_back(self, record: Record) -> bool:
        restored = False
        for step in reversed(record.steps):
            files.temporary_of(step.path).unlink(missing_ok=True)
            is_exact = digest(files.content_of(step.path)) == step.before
            ours = {(step.path, step.after), (step.path, step.before)}
            if not is_exact and ours & _states(step.path):
                _put(step.path, record.saved(step), record.in_place)
                restored = True
        record.discard()
        return restored

    def _last_written(self) -> Record:
        written = [f for f in history.folders(self.config) if history.state_of(f) == "written"]
        if not written:
            message = "No write of ours is on record under this name."
            hint = "Name the config file itself: not its folder, and not a file that it includes."
            raise refusal(NOTHING_TO_UNDO, self.config, message, hint)
        return self._read(written[-1])

    def _read(self, folder: Path) -> Record:
        """Read a record, and check the paths that it names, since anyone may have put it there."""
        record = history.read_record(self.config, folder)
        roots = [root.resolve() for root in (self.config.parent, *self.roots)]
        author = folder.stat().st_uid
        for step in record.steps:
            target = step.path.resolve()
            belongs = target == self.config.resolve() or any(map(target.is_relative_to, roots))
            owner = (target if target.exists() else target.parent).stat().st_uid
            if not belongs or author not in (owner, os.geteuid(), self.config.parent.stat().st_uid):
                message = f"The record names {step.path}, which is not one of the config's files."
                hint = "If it is, set OPENCLAW_INCLUDE_ROOTS as it was for the write."
                raise refusal(BAD_RECORD, folder, message, hint)
        return record

    @contextmanager
    def _guarded(self, steps: int) -> Iterator[None]:
        """Run a helper process that rolls back at once if this one dies between two files."""
        if steps < 2:
            yield
            return
        paths = [str(path.absolute()) for path in (self.config, *self.roots)]
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "doctor.documents.writing.guardian", *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as guardian:
            try:
                yield
            finally:
                guardian.kill()

    @contextmanager
    def _failing_plainly(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            where = f" ({error.filename})" if error.filename else ""
            hint = "The config's folder must be writable and have room, for a lock and a backup."
            message = f"The write failed: {str(error.strerror).lower()}{where}."
            raise refusal(FAILED, self.config, message, hint) from error


def _states(path: Path) -> set[tuple[Path, str | None]]:
    """The contents that the file may stand for: a write in place can stop in its padding."""
    content = files.content_of(path)
    return {(path, digest(content)), (path, digest(content and content.rstrip(b" ")))}


def _put(path: Path, content: bytes | None, in_place: bool) -> None:
    if content is None:
        path.unlink()
    elif in_place:
        files.overwrite(path, content)
    else:
        files.replace(path, content)


def require_writable_files(paths: Sequence[Path]) -> None:
    require_posix()
    for path in paths:
        if path.exists() and not files.is_writable(path):
            hint = "Make the change where the file comes from, or make the file writable."
            raise refusal(READ_ONLY, path, "The file is read-only.", hint)


def _require_unchanged(
    path: Path, expected: str | None, since: str = "since it was read", hint: str = "Run again."
) -> None:
    if digest(files.content_of(path)) != expected:
        raise refusal(CHANGED, path, f"The file has changed {since}.", hint)
