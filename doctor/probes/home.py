"""Checks that the Codex homes in use are folders that Codex can read and write."""

import os
from collections.abc import Iterator
from pathlib import Path

from doctor.checks.connections import check_user_home
from doctor.config.homes import catalog_homes, codex_home
from doctor.config.load import Config
from doctor.findings import Code, Finding, Severity
from doctor.probes.outcome import Outcome

UNUSABLE = Code("home.unusable", Severity.ERROR, "Codex cannot use the user's home.")
EXTRA_UNUSABLE = Code(
    "home.extra-unusable", Severity.WARNING, "Codex cannot use one of sessionCatalog.homes."
)


def probe_home(config: Config) -> Outcome:
    home, is_chosen = codex_home(config, "user"), config.environment.get("CODEX_HOME")
    findings = [*check_user_home(config), *_check_extra_homes(config)]
    if not is_chosen and not os.path.lexists(home):
        return Outcome(f"none yet: Codex makes {home} when it first runs", findings, skipped=True)
    if fault := _fault(home):
        message = f"The Codex home {home} {fault}, so Codex cannot start."
        hint = "Correct or unset CODEX_HOME." if is_chosen else "Make it a folder that you own."
        findings.append(UNUSABLE.at(None, message, hint))
    return Outcome(f"{home}, from CODEX_HOME" if is_chosen else str(home), findings)


def homes_in_use(config: Config) -> list[Path]:
    extra = (home.path for home in catalog_homes(config))
    return list(dict.fromkeys([codex_home(config, "user"), codex_home(config, "agent"), *extra]))


def _check_extra_homes(config: Config) -> Iterator[Finding]:
    for item in (config.plugins.settings / "sessionCatalog" / "homes").items:
        setting = item if item.text else item / "path"
        if setting.text and (fault := _fault(config.environment.resolve(setting.text))):
            message = f"This Codex home {fault}, so its sessions cannot be listed."
            yield EXTRA_UNUSABLE.at(setting.location, message, "Correct the path, or remove it.")


def _fault(home: Path) -> str | None:
    if not os.access(home, os.F_OK):
        return "does not exist"
    if not home.is_dir():
        return "is not a folder"
    return None if os.access(home, os.R_OK | os.W_OK | os.X_OK) else "is not ours to read and write"
