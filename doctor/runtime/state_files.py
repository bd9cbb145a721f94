"""Small JSON files in our state folder: private, versioned, and never seen half-written."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from doctor.findings import CannotRun, Code, Location, Severity
from doctor.system import flush_to_disk, lock_file, require_posix

STATE_UNUSABLE = Code(
    "state.unusable", Severity.ERROR, "A file in codex-doctor's state folder cannot be used."
)


def read_state(path: Path, version: int, hint: str | None = None) -> dict[str, Any] | None:
    """The file's fields, or None if there is no such file. `hint` is for a damaged one."""
    try:
        fields = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except OSError as error:
        raise unusable(path, f"The file cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or type(fields.get("version")) is not int:
        raise unusable(path, "The file is damaged.", hint) if hint else damaged(path)
    if fields["version"] > version:
        raise unusable(path, "A newer codex-doctor wrote this file.", "Upgrade codex-doctor.")
    return fields


def create_state(path: Path, version: int, fields: dict[str, Any]) -> None:
    """Write the file unless it exists. Of two processes that race, both then read the same one."""
    with staged(path, version, fields) as file:
        try:
            os.link(file.name, path)
        except FileExistsError:
            return


def write_state(path: Path, version: int, fields: dict[str, Any]) -> None:
    with staged(path, version, fields) as file:
        Path(file.name).replace(path)


@contextmanager
def staged(path: Path, version: int, fields: dict[str, Any]) -> Iterator[IO[str]]:
    """A complete file with mode 0600 beside `path`, for the block to link or rename into place."""
    require_posix()
    try:
        make_private_folder(path.parent)
        with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=".", delete=False) as file:
            try:
                json.dump({"version": version, **fields}, file)
                file.flush()
                flush_to_disk(file.fileno())
                yield file
            finally:
                Path(file.name).unlink(missing_ok=True)
    except OSError as error:
        raise unusable(path, f"The file cannot be written: {error.strerror}.") from None


@contextmanager
def exclusively(path: Path) -> Iterator[None]:
    """Hold an exclusive lock. It blocks, so hold it only for a moment."""
    descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
    try:
        lock_file(descriptor)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def locked(path: Path, version: int, empty: dict[str, Any]) -> Iterator[None]:
    """Lock a file that other processes change too."""
    if not path.exists():
        create_state(path, version, empty)
    # The file itself is replaced, so a lock on it would not outlast the first writer.
    with exclusively(path.with_suffix(".lock")):
        yield


def stamp(path: Path) -> tuple[int, ...]:
    """A value that differs whenever the file has changed."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def damaged(path: Path) -> CannotRun:
    return unusable(path, "The file is damaged.", "Delete it, and a new one will be made.")


def unusable(path: Path, message: str, hint: str | None = None) -> CannotRun:
    return CannotRun(STATE_UNUSABLE.at(Location(str(path)), message, hint))


def make_private_folder(folder: Path) -> None:
    # mkdir(parents=True) would give the mode to the last folder only.
    for missing in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
        missing.mkdir(mode=0o700, exist_ok=True)
