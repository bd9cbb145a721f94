"""Replaces or overwrites one file, and flushes it to disk."""

import errno
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from doctor.documents.writing.problems import NEEDS_IN_PLACE, refusal
from doctor.findings import Refusal
from doctor.system import flush_to_disk

_ACCESS_LIST = "system.posix_acl_access"


def content_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def create(path: Path, data: bytes, mode: int = 0o600) -> None:
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as stream:
        stream.write(data)
        stream.flush()
        flush_to_disk(stream.fileno())


def replace(path: Path, data: bytes) -> None:
    """Replace a file atomically, keeping its links, mode and owner."""
    target, temporary = path.resolve(), temporary_of(path)
    temporary.unlink(missing_ok=True)
    try:
        create(temporary, data)
        if target.exists():
            _copy_identity(target, temporary)
        else:
            give_to_owner_of(target.parent, temporary)
        temporary.replace(target)
    except OSError as error:
        if error.errno == errno.EBUSY:
            raise _needs_in_place(
                path, "is a mount point, such as a file bound into a container"
            ) from error
        raise
    finally:
        temporary.unlink(missing_ok=True)
    sync_folder(target.parent)


def overwrite(path: Path, data: bytes) -> None:
    """Write into the file itself.

    Room is claimed first, with trailing blanks, so a full disk strikes before anything is lost.
    The content then goes in with one call, and the file parses before and after each call.
    """
    with path.open("r+b", buffering=0) as stream:
        size = stream.seek(0, os.SEEK_END)
        try:
            while (missing := len(data) - stream.tell()) > 0:
                stream.write(b" " * missing)
            flush_to_disk(stream.fileno())
        except OSError:
            stream.truncate(size)
            raise
        stream.seek(0)
        remaining = data.ljust(size)
        while remaining:
            remaining = remaining[stream.write(remaining) :]
        stream.truncate(len(data))
        flush_to_disk(stream.fileno())


def temporary_of(path: Path) -> Path:
    target = path.resolve()
    return target.with_name(f".{target.name}.codex-doctor.tmp")


def give_to_owner_of(model: Path, path: Path) -> None:
    """Give what root has made to the owner of its folder, who must be able to use it."""
    if os.geteuid() == 0:
        status = model.stat()
        with suppress(PermissionError):
            os.chown(path, status.st_uid, status.st_gid, follow_symlinks=False)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        flush_to_disk(descriptor)
    finally:
        os.close(descriptor)


def is_writable(path: Path) -> bool:
    # Root may write anything, but a cleared write bit still says "do not".
    return bool(path.stat().st_mode & stat.S_IWUSR) and os.access(path, os.W_OK)


def _copy_identity(original: Path, copy: Path) -> None:
    status, own = original.stat(), copy.stat()
    if status.st_nlink > 1:
        raise _needs_in_place(original, "has other hard links, which would keep the old content")
    if (status.st_uid, status.st_gid) != (own.st_uid, own.st_gid):
        try:
            os.chown(copy, status.st_uid, status.st_gid)
        except PermissionError as error:
            raise _needs_in_place(
                original, "has an owner that you cannot give a new file"
            ) from error
    # An access list inherited from the folder could let in more readers than the original has.
    with suppress(OSError, AttributeError):
        os.removexattr(copy, _ACCESS_LIST)
    shutil.copystat(original, copy)
    os.utime(copy)


def _needs_in_place(path: Path, cause: str) -> Refusal:
    return refusal(
        NEEDS_IN_PLACE,
        path,
        f"The file {cause}, so it cannot be replaced atomically.",
        hint="Run again with --in-place to overwrite it. A backup is still made first.",
    )
