"""The processes on this machine that Codex's commands have left, found by their environment.

Codex forgets a process that has detached from its command, and a killed Codex ends none. Where
there is no /proc, none is found.
"""

import os
import signal
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Process(NamedTuple):
    pid: int
    name: str
    thread_id: str
    # The id of the command's item in the turn.
    item_id: str

    def kill(self) -> None:
        """A leader takes its group along, which holds any child that cleared its environment."""
        with suppress(ProcessLookupError, PermissionError):
            send = os.killpg if os.getpgid(self.pid) == self.pid else os.kill
            send(self.pid, signal.SIGKILL)


def processes_of(thread_ids: Collection[str]) -> list[Process]:
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            entries = os.fsdecode((folder / "environ").read_bytes()).split("\0")
            variables = dict(entry.partition("=")[::2] for entry in entries)
            if (thread_id := variables.get("CODEX_THREAD_ID", "")) in thread_ids:
                name = (folder / "comm").read_text(errors="replace").strip()
                item_id = variables.get("CODEX_TOOL_CALL_ID", "")
                found.append(Process(int(folder.name), name, thread_id, item_id))
    return [process for process in found if process.pid != os.getpid()]
