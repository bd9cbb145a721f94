"""Differences between operating systems.

Windows lacks the file locks that our writes rely on. Whatever stores something calls
`require_posix` first, so there commands read and never write.
"""

import os
import signal
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from doctor.findings import CannotRun, Code, Severity

NEEDS_POSIX = Code("usage.platform", Severity.ERROR, "On Windows, only reading commands work.")


def is_posix() -> bool:
    return find_spec("fcntl") is not None


def require_posix() -> None:
    if not is_posix():
        message = "This needs Linux, macOS or WSL, since on Windows codex-doctor only reads."
        raise CannotRun(NEEDS_POSIX.at(None, message))


def lock_file(descriptor: int, *, shared: bool = False, wait: bool = True) -> None:
    """Lock it until it is closed. Without `wait`, raises BlockingIOError if it is held.

    Where nothing writes, a reader has nobody to wait for.
    """
    if is_posix():
        import fcntl

        kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        fcntl.flock(descriptor, kind if wait else kind | fcntl.LOCK_NB)


def end_process_group(pid: int, *, force: bool) -> None:
    """Signal a child that has a session of its own, and its children. On Windows, end the child."""
    # It may have ended already, which Windows reports as a plain OSError.
    with suppress(OSError):
        if is_posix():
            os.killpg(pid, signal.SIGKILL if force else signal.SIGTERM)
        else:
            os.kill(pid, signal.SIGTERM)


def link_folder(link: Path, target: Path) -> None:
    if sys.platform == "win32":
        # There a symbolic link needs a privilege, and a junction does not.
        import _winapi

        _winapi.CreateJunction(str(target), str(link))
    else:
        link.symlink_to(target)


def flush_to_disk(descriptor: int) -> None:
    """Return once the file's content would survive a power loss."""
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        # There, fsync stops at the drive's cache. Network volumes refuse to go further.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
