"""Prints the steps of `onboard` and asks for confirmation."""

import json
import shlex
import sys
from typing import Any

from doctor.cli.render.checklist import write_line
from doctor.onboarding.flow import Proposal
from doctor.onboarding.results import Onboarded, Reason
from doctor.probes.outcome import Line
from doctor.report.envelope import finding_json
from doctor.report.terminal import Terminal
from doctor.report.text import write_diff, write_finding


class OnboardingPrompts:
    def __init__(self, yes: bool, as_json: bool) -> None:
        self._yes, self._as_json = yes, as_json
        # Standard output holds nothing but the JSON.
        self._terminal = Terminal(sys.stderr if as_json else sys.stdout)
        self._proposal: Proposal | None = None

    def show(self, line: Line) -> None:
        if not self._as_json:
            write_line(self._terminal, line)
            sys.stdout.flush()

    def confirm(self, proposal: Proposal) -> bool:
        asks = not self._yes and sys.stdin.isatty()
        if asks or not self._as_json:
            self._propose(proposal)
        agreed = self._ask() if asks else self._yes
        if agreed and proposal.installs_plugin and not self._as_json:
            self._terminal.line("Installing the codex plugin. This can take a few minutes.")
            sys.stdout.flush()
        return agreed

    def finish(self, result: Onboarded) -> None:
        if self._as_json:
            print(json.dumps(onboarded_json(result), indent=2))
            return
        terminal, shown = self._terminal, self._proposal.notes if self._proposal else ()
        if result.lines and not self._proposal:
            terminal.line()
        for finding in result.findings:
            if finding not in shown:
                write_finding(terminal, finding)
                terminal.line()
        if result.supervision == "skipped":
            terminal.line(("Skipped. ", "bold yellow"), result.message, " The config is untouched.")
        else:
            terminal.line((result.message, "bold green"))
        if result.reason is Reason.NOT_CONFIRMED and not sys.stdin.isatty():
            terminal.line("Pass --yes to make it.")
        if result.backups:
            terminal.line(f"  to take back    codex-doctor undo {shlex.quote(result.source)}")

    def _propose(self, proposal: Proposal) -> None:
        self._proposal, terminal = proposal, self._terminal
        terminal.line()
        if proposal.diff:
            write_diff(terminal, proposal.diff)
            terminal.line()
        for note in proposal.notes:
            write_finding(terminal, note)
            terminal.line()
        if proposal.installs_plugin:
            terminal.line("OpenClaw lacks its codex plugin, so that is installed first.")

    def _ask(self) -> bool:
        question = "Let OpenClaw's operators and agents see your Codex sessions? [y/N] "
        print(question, end="", file=self._terminal.stream, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")


def onboarded_json(result: Onboarded) -> dict[str, Any]:
    return {
        "schemaVersion": 1,
        "supervision": result.supervision,
        "reason": result.reason,
        "message": result.message,
        "source": result.source,
        "written": result.backups is not None,
        "backups": result.backups and str(result.backups),
        "diff": result.diff,
        "probes": [line.as_json() for line in result.lines],
        "findings": [finding_json(finding) for finding in result.findings],
    }
