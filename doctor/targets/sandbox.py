"""Confines a command with what the system offers."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from enum import StrEnum
from functools import cache
from pathlib import Path


class Sandbox(StrEnum):
    BUBBLEWRAP = "bubblewrap"
    UNSHARE = "unshare"
    SEATBELT = "sandbox-exec"
    NONE = "none"


_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin:/run/current-system/sw/bin"
# What a program needs to start. No home, no /run, and of /etc only the loader's files.
_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"),
    *("/home/linuxbrew/.linuxbrew", "/etc/ld.so.cache", "/etc/alternatives"),
)
# Arguments: an empty folder, the working folder, pairs of mode and path, `--`, the command.
_NEW_ROOT = f"""
set -e
inner=$PATH PATH={_SYSTEM_PATH} root=$1 cwd=$2
shift 2
mount -t tmpfs tmpfs "$root"
mkdir "$root/tmp" "$root/proc"
while [ "$1" != -- ]; do
  if [ -d "$2" ]; then mkdir -p "$root$2"
  elif [ ! -e "$root$2" ]; then mkdir -p "$root${{2%/*}}"; : >"$root$2"; fi
  mount --bind "$2" "$root$2"
  [ "$1" = rw ] || mount -o remount,bind,ro "$root$2"
  shift 2
done
shift
mount -t proc proc "$root/proc"
unshare=$(command -v unshare)
PATH=$inner exec "$unshare" --root "$root" --wd "$cwd" "$@"
"""


@cache
def best_sandbox() -> Sandbox:
    """The first that works here. Containers often have the program and forbid its use."""
    linux = (Sandbox.BUBBLEWRAP, Sandbox.UNSHARE)
    offered = {"linux": linux, "darwin": (Sandbox.SEATBELT,)}.get(sys.platform, ())
    return next(filter(works, offered), Sandbox.NONE)


def works(sandbox: Sandbox) -> bool:
    with tempfile.TemporaryDirectory(prefix="codex-doctor-") as name:
        folder = Path(name).resolve()
        command = confine(sandbox, [_program("true")], folder, [], [folder])
        try:
            return subprocess.run(command, capture_output=True, timeout=20).returncode == 0
        except (OSError, subprocess.TimeoutExpired):
            return False


def confine(
    sandbox: Sandbox,
    command: Sequence[str],
    cwd: Path,
    readable: Sequence[Path],
    writable: Sequence[Path],
) -> list[str]:
    """The command line that runs `command` with no network, and writes only where it may."""
    system = [Path(name) for name in _SYSTEM if Path(name).exists()]
    shown = [*(("ro", path) for path in (*system, *readable)), *(("rw", p) for p in writable)]
    if sandbox is Sandbox.BUBBLEWRAP:
        line = [_program("bwrap"), "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
        line += ["--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
        for mode, path in shown:
            line += ["--bind" if mode == "rw" else "--ro-bind", str(path), str(path)]
        return [*line, "--chdir", str(cwd), "--", *command]
    if sandbox is Sandbox.UNSHARE:
        shown += [("rw", Path("/dev", name)) for name in ("null", "zero", "urandom")]
        (root := cwd / ".root").mkdir(exist_ok=True)
        line = [_program("unshare"), "--map-root-user", "--mount", "--net", "--ipc", "--pid"]
        line += ["--kill-child", _program("sh"), "-c", _NEW_ROOT, "sh", str(root), str(cwd)]
        return [*line, *(str(part) for pair in shown for part in pair), "--", *command]
    if sandbox is Sandbox.SEATBELT:
        return [_program("sandbox-exec"), "-p", _profile(command[0], readable, writable), *command]
    return list(command)


def _profile(program: str, readable: Sequence[Path], writable: Sequence[Path]) -> str:
    def quoted(path: Path | str) -> str:
        return json.dumps(str(path), ensure_ascii=False)

    def under(paths: Sequence[Path]) -> str:
        return " ".join(f"(subpath {quoted(path)})" for path in paths)

    # OpenClaw keeps its locks in /tmp, whatever TMPDIR says.
    locks = '(regex #"^/private/tmp/openclaw-state-locks")'
    return f"""(version 1) (allow default) (deny network*)
        (deny signal) (allow signal (target same-sandbox))
        (deny process-exec) (allow process-exec (literal {quoted(program)}))
        (deny file-write*) (allow file-write* (literal "/dev/null") {locks} {under(writable)})
        (deny file-read-data (subpath "/Users") (subpath "/Volumes"))
        (allow file-read-data {under([*readable, *writable])})"""


def _program(name: str) -> str:
    return shutil.which(name, path=_SYSTEM_PATH) or name
