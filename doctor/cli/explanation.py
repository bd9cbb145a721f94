"""What `explain` prints."""

import json
import re
import sys
from pathlib import Path
from typing import Any

from doctor.checks.connections import FAULTS
from doctor.checks.effect import effect_of
from doctor.checks.suite import CODES, check_config
from doctor.checks.upgrade import describe_endpoints, describe_home
from doctor.cli.batch import Batch
from doctor.cli.codes import all_codes, unknown_check
from doctor.config.load import Config
from doctor.findings import Location, Severity
from doctor.report.envelope import finding_json
from doctor.report.results import Result
from doctor.report.terminal import Terminal
from doctor.report.text import counted, write_finding

_SWITCHES = {"pluginActive": "Plugin", "catalog": "Session catalog", "tools": "Agent tools"}
_POLICIES = {"allowRawTranscripts": "  transcripts", "allowWriteControls": "  write controls"}
_CONNECTIONS = {"harness": "Ordinary chats", "supervision": "Supervision"}


def names_a_check(subject: str) -> bool:
    is_file_name = subject.endswith((".json", ".jsonc", ".yaml", ".yml", ".toml", ".nix"))
    looks_like_id = re.fullmatch(r"[a-z-]{1,40}\.[a-z-]{1,60}", subject) and not is_file_name
    return bool(looks_like_id) and not Path(subject).exists()


def explain_check(name: str, as_json: bool) -> None:
    code = next((code for code in CODES if code.id == name), None) or all_codes().get(name)
    if code is None:
        raise unknown_check(name)
    if as_json:
        fields = {"checkId": code.id, "severity": code.severity, "meaning": code.meaning}
        print(json.dumps({"schemaVersion": 1, **fields}, indent=2))
        return
    terminal = Terminal(sys.stdout)
    terminal.line((code.id, "bold"), f" ({code.severity})")
    terminal.line(code.meaning)


def explain_configs(batch: Batch, as_json: bool) -> int:
    def job(path: Path) -> Result:
        return Result(
            str(path), details={"configs": list(map(_describe, batch.load(path).configs))}
        )

    results = list(batch.results(job))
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


def _describe(config: Config) -> dict[str, Any]:
    document = config.documents[0]
    return {
        "source": document.file.name,
        "at": document.address,
        **effect_of(config).as_json(),
        "legacyEntry": bool(config.plugins.legacy_entries),
        "errors": sum(finding.severity is Severity.ERROR for finding in check_config(config)),
    }


def _write(terminal: Terminal, facts: dict[str, Any]) -> None:
    def row(label: str, *parts: str | tuple[str, str]) -> None:
        terminal.line(f"  {label:<18}", *parts)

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
    unset = "not set (OpenClaw: {}; our runtime: {})"
    row("Approvals", facts["approvalPolicy"] or unset.format("never", "on-request"))
    row("Sandbox", facts["sandbox"] or unset.format("danger-full-access", "workspace-write"))

    if facts["settingsDiscarded"]:
        terminal.line(
            ("OpenClaw discards the plugin's settings, so these are its defaults.", "red")
        )
    if facts["legacyEntry"]:
        terminal.line(("The codex-supervisor entry has no effect until it is migrated.", "yellow"))
    if facts["errors"]:
        terminal.line((f"{counted(facts['errors'], 'error')}: run 'codex-doctor validate'.", "red"))
