"""Prints the state of a user service."""

from typing import Any

from doctor.operations.service import ServiceState
from doctor.report.envelope import finding_json
from doctor.report.terminal import Terminal
from doctor.report.text import write_finding


def service_json(state: ServiceState) -> dict[str, Any]:
    return {
        "ok": state.problem is None,
        "name": state.name,
        "path": str(state.path),
        "installed": state.unit is not None,
        "running": state.running,
        "unit": state.unit,
        "variables": state.variable_names,
        "findings": [finding_json(state.problem)] if state.problem else [],
    }


def print_service(terminal: Terminal, action: str, state: ServiceState) -> None:
    if state.unit is not None:
        status = {True: "running", False: "not running", None: "not known to be running"}
        terminal.line((state.name, "bold"), f" is installed and {status[state.running]}.")
        terminal.line(f"Unit: {state.path}")
        terminal.line(f"Log: {state.log_command}")
        if state.variable_names:
            terminal.line(f"Kept in {state.variables_file}: {', '.join(state.variable_names)}")
        if state.limit:
            terminal.line(state.limit)
    elif action == "remove":
        rest = "It may still be running." if state.problem else "Chats and pairings are kept."
        terminal.line((state.name, "bold"), f" is not installed now. {rest}")
    if state.unit is not None and action == "show":
        terminal.line()
        for line in state.unit.splitlines():
            terminal.line(line)
    if state.problem:
        write_finding(terminal, state.problem)
