"""Prints the results of `explain`."""

import json
import sys
from collections.abc import Iterator
from typing import Any

from doctor.checks.connections import FAULTS
from doctor.checks.upgrade import describe_endpoints, describe_home
from doctor.cli.render.progress import with_progress
from doctor.findings import Code, Location
from doctor.report.envelope import finding_json
from doctor.report.results import Result
from doctor.report.table import pad
from doctor.report.terminal import Terminal
from doctor.report.text import counted, write_finding

_SWITCHES = {"pluginActive": "Plugin", "catalog": "Session catalog", "tools": "Agent tools"}
_POLICIES = {"allowRawTranscripts": "  transcripts", "allowWriteControls": "  write controls"}
_CONNECTIONS = {"harness": "Ordinary chats", "supervision": "Supervision"}


def print_check(code: Code, as_json: bool) -> None:
    if as_json:
        fields = {"checkId": code.id, "severity": code.severity, "meaning": code.meaning}
        print(json.dumps({"schemaVersion": 1, **fields}, indent=2))
        return
    terminal = Terminal(sys.stdout)
    terminal.line((code.id, "bold"), f" ({code.severity})")
    terminal.line(code.meaning)


def print_configs(explained: Iterator[Result], as_json: bool) -> int:
    results = list(with_progress(explained))
    configs = [config for result in results for config in result.details.get("configs", ())]
    failures = [finding for result in results for finding in result.findings]
    exit_code = max(result.exit_code for result in results)
    if as_json:
        # The usual case is one config, so the first is also given at the top level.
        first = configs[0] if configs else {}
        outcome = {"ok": not exit_code, "findings": list(map(finding_json, failures))}
        print(json.dumps({"schemaVersion": 1, **outcome, **first, "configs": configs}, indent=2))
        return exit_code
    for number, config in enumerate(configs):
        print(end="\n" * bool(number))
        _write(Terminal(sys.stdout), config)
    for finding in failures:
        write_finding(Terminal(sys.stderr), finding)
    return exit_code


def _access_lines(answer: dict[str, Any]) -> list[str]:
    if "trustedFolder" not in answer:
        return [answer.get("summary") or answer.get("stopped") or f"Unknown. {answer['unknown']}"]
    (trusted,), (other,) = map(_access_lines, (answer["trustedFolder"], answer["otherFolder"]))
    return [other] if trusted == other else [f"{trusted} (trusted folder)", f"{other} (elsewhere)"]


def _write(terminal: Terminal, facts: dict[str, Any]) -> None:
    def row(label: str, *parts: str | tuple[str, str]) -> None:
        terminal.line("  ", pad(label, 18), *parts)

    def state(name: str) -> tuple[str, str]:
        return ("on ", "green") if facts[name] else ("off", "yellow")

    terminal.line((facts["source"], "bold"), f" at {facts['at']}" if facts["at"] else "")
    for name, label in _SWITCHES.items():
        cause = facts["decidedBy"][name]
        place = Location(cause.get("source"), cause.get("line"), cause.get("column"))
        row(label, state(name), f"  {cause['reason']}", (f"  {place}".rstrip(), "dim"))
    if facts["tools"]:
        for name, label in _POLICIES.items():
            row(label, state(name))
        row("  endpoints", describe_endpoints(facts["endpoints"]))
    for name, label in _CONNECTIONS.items():
        connection = facts[name]
        if "error" in connection:
            row(label, ("rejected", "red"), f"  {FAULTS[connection['error']].code.meaning}")
        else:
            url = f" {connection['url']}" if connection["transport"] != "stdio" else ""
            row(label, f"{connection['transport']}{url}, home {describe_home(connection)}")
    row("Approvals", facts["approvalPolicy"] or "not set (OpenClaw: never)")
    row("Sandbox", facts["sandbox"] or "not set (OpenClaw: danger-full-access)")
    row("Our chats' access", "by Codex's config.toml; in a chat, /codex permissions asks Codex")
    for kind in ("ordinary", "continued"):
        for number, line in enumerate(_access_lines(facts["chatAccess"][kind])):
            row("" if number else f"  {kind}", line)
    if ignored := facts["chatAccess"]["ignored"]:
        row("  ignored", ", ".join(ignored))

    if facts["settingsDiscarded"]:
        terminal.line(
            ("OpenClaw discards the plugin's settings, so these are its defaults.", "red")
        )
    if facts["legacyEntry"]:
        terminal.line(("The codex-supervisor entry has no effect until it is migrated.", "yellow"))
    if facts["errors"]:
        terminal.line((f"{counted(facts['errors'], 'error')}: run 'codex-doctor validate'.", "red"))
