"""Prints what was recorded of a release."""

import json
import shlex
import sys
from pathlib import Path

from doctor.cli.streams import note_change
from doctor.report.terminal import Terminal
from doctor.targets.record import Record


def print_record(record: Record, out: Path, as_json: bool) -> None:
    note_change(f"{out} was written.")
    if as_json:
        versions = {"version": record.version, "codexVersion": record.codex_version}
        print(json.dumps({"ok": True, "path": str(out), **versions}, indent=2))
        return
    terminal = Terminal(sys.stdout)
    terminal.line((f"Recorded OpenClaw {record.version} in {out}.", "bold"))
    plugin = record.codex_version or "not found, so our own schema stands in for it"
    terminal.line(f"  codex plugin  {plugin}")
    terminal.line(f"  to use it     codex-doctor preflight --target {shlex.quote(str(out))}")
