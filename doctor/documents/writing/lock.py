"""Takes OpenClaw's config lock, so that it and we never write at the same time.

The lock is the file `<config>.lock`, holding `{pid, createdAt, starttime}`. It is stale once its
process is gone, or, if it names none, after 30 seconds.
"""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from doctor.documents.writing.problems import LOCKED, refusal
from doctor.system import lock_file

PATIENCE_SECONDS = 10.0
_STALE_SECONDS = 30


@contextmanager
def locked(paths: Iterable[Path]) -> Iterator[None]:
    with ExitStack() as held:
        # One order for everybody, so that two writers cannot wait for each other.
        for lock in sorted({path.parent.resolve() / f"{path.name}.lock" for path in paths}):
            _acquire(lock)
            held.callback(lock.unlink, missing_ok=True)
        yield


def _acquire(lock: Path) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not _create(lock):
        _remove_if_stale(lock)
        if time.monotonic() > deadline:
            hint = "Try again when OpenClaw has finished writing its config."
            raise refusal(LOCKED, lock, "Another program holds the config's lock.", hint)
        time.sleep(0.025)


def _create(lock: Path) -> bool:
    created = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    owner: dict[str, object] = {"pid": os.getpid(), "createdAt": created}
    if process := _process(os.getpid()):
        owner["starttime"] = process[1]
    try:
        descriptor = os.open(lock, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644)
    except FileExistsError:
        return False
    try:
        os.write(descriptor, json.dumps(owner).encode())
    except BaseException:
        lock.unlink()
        raise
    finally:
        os.close(descriptor)
    return True


def _remove_if_stale(lock: Path) -> None:
    with suppress(FileNotFoundError, PermissionError), lock.open("rb") as stream:
        # Two of us may find the same stale lock. The second must not remove the first's new one.
        lock_file(stream.fileno())
        status = os.fstat(stream.fileno())
        if _is_stale(stream.read(4096), status.st_mtime) and os.path.samestat(status, lock.stat()):
            lock.unlink()


def _is_stale(content: bytes, modified: float) -> bool:
    try:
        owner = json.loads(content)
        os.kill(owner["pid"], 0)
    except ProcessLookupError:
        return True
    except PermissionError:
        pass
    except (ValueError, LookupError, TypeError, OverflowError):
        return time.time() - modified > _STALE_SECONDS
    if process := _process(owner["pid"]):
        state, started = process
        return state == "Z" or owner.get("starttime", started) != started
    return False


def _process(pid: int) -> tuple[str, int] | None:
    """A process's state and start time, where the system tells them."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return None
    return fields[0].decode(), int(fields[19])
