"""Small JSON files in our state folder: private, versioned, and never seen half-written."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from doctor.findings import CannotRun, Code, Location, Severity

STATE_UNUSABLE = Code(
    "state.unusable", Severity.ERROR, "A file in codex-doctor's state folder cannot be used."
)


def read_state(path: Path, version: int) -> dict[str, Any] | None:
    """The file's fields, or None if there is no such file."""
    try:
        fields = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except OSError as error:
        raise unusable(path, f"The file cannot be read: {error.strerror}.") from None
    except ValueError:
        fields = None
    if not isinstance(fields, dict) or type(fields.get("version")) is not int:
        raise damaged(path)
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
    try:
        make_private_folder(path.parent)
        with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=".", delete=False) as file:
            try:
                json.dump({"version": version, **fields}, file)
                file.flush()
                os.fsync(file.fileno())
                yield file
            finally:
                Path(file.name).unlink(missing_ok=True)
    except OSError as error:
        raise unusable(path, f"The file cannot be written: {error.strerror}.") from None


def damaged(path: Path) -> CannotRun:
    return unusable(path, "The file is damaged.", "Delete it, and a new one will be made.")


def unusable(path: Path, message: str, hint: str | None = None) -> CannotRun:
    return CannotRun(STATE_UNUSABLE.at(Location(str(path)), message, hint))


def make_private_folder(folder: Path) -> None:
    # mkdir(parents=True) would give the mode to the last folder only.
    for missing in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
        missing.mkdir(mode=0o700, exist_ok=True)
