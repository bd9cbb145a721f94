"""Prints what `bundle build` and `bundle verify` did."""

import shlex
import sys
from typing import TYPE_CHECKING

from doctor.bundle.verification import Verification
from doctor.cli.streams import note_change
from doctor.report.reporters import Format, make_reporter, report_one
from doctor.report.results import Result, Tally
from doctor.report.table import pad
from doctor.report.terminal import Terminal
from doctor.report.text import write_finding

if TYPE_CHECKING:
    from doctor.bundle.build import Built

_STYLES = {"passed": "green", "failed": "bold red", "skipped": "dim"}


def report_built(built: "Built", as_json: bool) -> None:
    note_change(f"{built.path} was written.")
    if as_json:
        details = {"sha256": built.sha256, "bytes": built.size, "fileCount": built.files}
        report_one(Result(str(built.path), status="built", details=details), Format.JSON)
        return
    terminal, path = Terminal(sys.stdout), shlex.quote(str(built.path.absolute()))
    terminal.line((f"Wrote {built.path}: {built.files:,} files, {built.size >> 10:,} KiB.", "bold"))
    terminal.line(f"  sha256      {built.sha256}")
    terminal.line(f"  to install  openclaw plugins install {path}")
    terminal.line("  or, keeping the config's comments: codex-doctor bundle install")


def report_verification(verification: Verification, source: str, as_json: bool) -> None:
    if as_json:
        _write_json(verification, source)
        return
    terminal = Terminal(sys.stdout)
    for finding in verification.findings:
        write_finding(terminal, finding)
        terminal.line()
    for name, status, detail, _ in verification.steps:
        terminal.line((pad(status, 8), _STYLES[status]), pad(name, 13), detail)
    terminal.line((f"{verification.summary}.", "bold green" if verification.ok else "bold red"))


def _write_json(verification: Verification, source: str) -> None:
    steps = [
        {"name": step.name, "status": step.status, "detail": step.detail}
        for step in verification.steps
    ]
    result = Result(
        source,
        verification.findings,
        exit_code=int(not verification.ok),
        status="passed" if verification.ok else "failed",
        details={"package": verification.subject, "steps": steps},
    )
    skipped = sum(step.status == "skipped" for step in verification.steps)
    reporter, tally = make_reporter(Format.JSON, sys.stdout), Tally(len(steps) - skipped, skipped)
    tally.add(result)
    reporter.add(result)
    reporter.finish(tally)
