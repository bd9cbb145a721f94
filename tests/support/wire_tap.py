"""A Codex command that records what passes between a client and the real binary."""

import json
import shlex
from pathlib import Path

from doctor.runtime.app_server.launch import managed_binary


class WireTap:
    """Use `tap.command` as `appServer.command`. The process that it starts becomes Codex."""

    def __init__(self, folder: Path):
        folder.mkdir(parents=True, exist_ok=True)
        self._sent, self._pids = folder / "sent.jsonl", folder / "pids"
        self._sent.touch()
        self._pids.touch()
        sent, pids, codex = map(shlex.quote, map(str, (self._sent, self._pids, managed_binary())))
        script = folder / "codex"
        # Each line is recorded before Codex sees it, so a reply proves that its request is there.
        script.write_text(
            "#!/usr/bin/env bash\n"
            f"echo $$ >> {pids}\n"
            f'exec {codex} "$@" < <(exec 2>&-; while IFS= read -r line; do\n'
            f"  printf '%s\\n' \"$line\" >> {sent}; printf '%s\\n' \"$line\"\n"
            "done)\n"
        )
        script.chmod(0o755)
        self.command = str(script)

    @property
    def sent(self) -> list[dict]:
        """Every message sent to Codex, oldest first."""
        return [json.loads(line) for line in self._sent.read_bytes().splitlines()]

    @property
    def methods(self) -> list[str]:
        return [message["method"] for message in self.sent if "method" in message]

    @property
    def pids(self) -> list[int]:
        """One for each time that Codex was started."""
        return [int(line) for line in self._pids.read_text().split()]
