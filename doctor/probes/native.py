"""Finds the user's own Codex, on PATH or in a macOS app, and checks its version."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from doctor.config.environment import Environment
from doctor.findings import Code, Severity
from doctor.probes.outcome import Outcome
from doctor.probes.quoting import quoted
from doctor.probes.waiting import run_command
from doctor.runtime.app_server.wire import OLDEST_VERSION

MISSING = Code(
    "codex.missing",
    Severity.WARNING,
    "No native Codex is installed. The one that we bundle does not count.",
)
NOT_WORKING = Code("codex.not-working", Severity.WARNING, "The native Codex states no version.")
TOO_OLD = Code(
    "codex.too-old",
    Severity.WARNING,
    "The native Codex is too old. It cannot serve as an endpoint or as appServer.command.",
)

VERSION_DEADLINE = 5.0
_APPS = ("ChatGPT.app", "Codex.app", "Codex Beta.app")
# Newest layout first.
_IN_APP = ("codex-cli/CodexCLI.app/Contents/MacOS/codex", "codex-cli/bin/codex", "codex")
_VERSION = re.compile(r"codex\S* (?P<all>(\d{1,9})\.(\d{1,9})\.(\d{1,9})[\w.+-]{0,64})", re.A)
_INSTALL = "npm install -g @openai/codex"


def on_path(name: str, environment: Environment) -> Iterator[Path]:
    """Find a program on PATH. Relative entries are skipped: they depend on the working folder."""
    for folder in (environment.get("PATH") or "").split(os.pathsep):
        if Path(folder).is_absolute() and (found := shutil.which(name, path=folder)):
            yield Path(found)


def find_native(environment: Environment, platform: str = sys.platform) -> Path | None:
    candidates = list(on_path("codex", environment))
    if platform == "darwin":
        folders = (Path("/Applications"), environment.user_home / "Applications")
        resources = [folder / app / "Contents/Resources" for app in _APPS for folder in folders]
        candidates += filter(shutil.which, (each / name for each in resources for name in _IN_APP))
    return next((path for path in candidates if "codex_cli_bin" not in path.resolve().parts), None)


async def probe_native(environment: Environment, seconds: float = VERSION_DEADLINE) -> Outcome:
    path = find_native(environment)
    if path is None:
        message = "Codex is not installed here, or is not on PATH."
        hint = f"To have sessions to supervise, install it: {_INSTALL}"
        return Outcome("not found", [MISSING.at(None, message, hint)])

    # Even `--version` creates a Codex home, unless it is given one that cannot be.
    environ = {**environment.variables, "CODEX_HOME": os.devnull}
    status, output, _ = await run_command([path, "--version"], environ, seconds)
    version = _VERSION.search(output)
    if status != 0 or not version:
        message = f"{path} did not state its version: {quoted(output) or 'it printed nothing'}."
        hint = f"Try 'codex --version' yourself, or install it again: {_INSTALL}"
        return Outcome(f"{path}, version unknown", [NOT_WORKING.at(None, message, hint)])
    summary = f"{version['all']} at {path}"
    if tuple(map(int, version.groups()[1:])) < OLDEST_VERSION:
        oldest = ".".join(map(str, OLDEST_VERSION))
        message = f"Codex {version['all']} is older than {oldest}, the first that we can talk to."
        return Outcome(summary, [TOO_OLD.at(None, message, f"Update it: {_INSTALL}@latest")])
    return Outcome(summary)
