"""Finds and checks the installed `@openclaw/codex`, without the delay of starting OpenClaw."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from doctor.config.environment import Environment
from doctor.config.load import Config
from doctor.findings import Code, Finding, Location, Severity
from doctor.packages.archive import PLUGIN_PACKAGE
from doctor.probes.native import on_path
from doctor.probes.outcome import Outcome
from doctor.probes.pinned_codex import check_pinned_codex, package_field, resolve_package

NOT_INSTALLED = Code(
    "package.not-installed", Severity.WARNING, "The configured plugin is not installed."
)
HOST_TOO_OLD = Code(
    "package.host-too-old", Severity.ERROR, "The codex plugin needs a newer OpenClaw."
)
BEHIND_HOST = Code(
    "package.behind-host",
    Severity.WARNING,
    "The plugin is older than OpenClaw. The two are released together.",
)

_RELEASE = re.compile(r"(?:>=\s*)?v?(\d{1,9})\.(\d{1,9})\.(\d{1,9})")
_FLOORS = (
    ("openclaw", "compat", "pluginApi"),
    ("openclaw", "install", "minHostVersion"),
    ("peerDependencies", "openclaw"),
)


def find_openclaw(environment: Environment) -> Path | None:
    return next(on_path("openclaw", environment), None)


def find_plugin(config: Config, openclaw: Path | None) -> Path | None:
    folders = _plugin_folders(config, _host_folder(openclaw))
    return next(
        (folder for folder in folders if package_field(folder, "name") == PLUGIN_PACKAGE), None
    )


def probe_plugin(config: Config, environment: Environment) -> Outcome:
    openclaw = find_openclaw(environment)
    plugin = find_plugin(config, openclaw)
    if plugin is None:
        return _absent(config) if openclaw else Outcome("OpenClaw is not on PATH", skipped=True)
    # Behind a wrapper script, the host is known by the link that it leaves in its plugins.
    host = _host_folder(openclaw) or resolve_package("openclaw", plugin)
    version, host_version = (
        package_field(plugin, "version"),
        host and package_field(host, "version"),
    )
    findings = check_pinned_codex(plugin)
    summary = f"{PLUGIN_PACKAGE} {version or 'of unknown version'}"
    if host_version:
        findings += _check_host(plugin, version or "", host_version)
        summary += f" in OpenClaw {host_version}"
    return Outcome(summary, findings)


def _absent(config: Config) -> Outcome:
    plugins = config.plugins
    if not (plugins.codex and plugins.active.on):
        return Outcome("not installed; 'codex-doctor onboard' installs it", skipped=True)
    message = f"The codex plugin is configured, but OpenClaw has no {PLUGIN_PACKAGE}."
    hint = f"Run 'codex-doctor onboard', or 'openclaw plugins install {PLUGIN_PACKAGE}'."
    return Outcome("not installed", [NOT_INSTALLED.at(plugins.codex.location, message, hint)])


def _check_host(plugin: Path, version: str, host_version: str) -> Iterator[Finding]:
    place, host = Location(str(plugin / "package.json")), _release(host_version)
    floor = max(_release(package_field(plugin, *keys) or "") for keys in _FLOORS)
    if host and host < floor:
        needed = ".".join(map(str, floor))
        message = f"{PLUGIN_PACKAGE} {version} needs OpenClaw {needed}, and this is {host_version}."
        yield HOST_TOO_OLD.at(place, message, "Run 'openclaw update'.")
    elif () < _release(version) < host:
        message = f"{PLUGIN_PACKAGE} {version} is older than its host, OpenClaw {host_version}."
        yield BEHIND_HOST.at(place, message, "Run 'openclaw plugins update codex'.")


def _release(version: str) -> tuple[int, ...]:
    """The date of a version or of a `>=` range. Betas and corrections count as their release."""
    match = _RELEASE.match(version.strip())
    return tuple(map(int, match.groups())) if match else ()


def _host_folder(openclaw: Path | None) -> Path | None:
    folders = openclaw.resolve().parents[:2] if openclaw else ()
    return next((each for each in folders if package_field(each, "name") == "openclaw"), None)


def _plugin_folders(config: Config, host: Path | None) -> Iterator[Path]:
    environment = config.environment
    for item in (config.root / "plugins" / "load" / "paths").items:
        if item.text:
            yield from (path := environment.resolve(item.text), path / "codex")
    for root in dict.fromkeys((environment.state_dir, environment.config_path.parent)):
        # An update leaves the earlier project behind for a Gateway that still runs it.
        projects = root.glob(f"npm/projects/openclaw-codex*/node_modules/{PLUGIN_PACKAGE}")
        yield from sorted(projects, key=os.path.getmtime, reverse=True)
        yield from (root / "npm/node_modules" / PLUGIN_PACKAGE, root / "extensions/codex")
    if host:
        yield from (host / "dist/extensions/codex", host / "extensions/codex")
