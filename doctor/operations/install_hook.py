"""Repairs the config, installs the `doctor --fix` hook and checks that it loads."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from doctor.config.environment import Environment
from doctor.documents.formats import format_of
from doctor.documents.source import STANDARD_INPUT
from doctor.editing import saving
from doctor.findings import CannotRun, Code, Location, Refusal, Severity
from doctor.migrate.engine import make_plan
from doctor.migrate.releases.table import all_migrations
from doctor.onboarding.hook_entry import ENABLE_HOOK
from doctor.onboarding.hook_plugin import install_hook
from doctor.onboarding.installer import Installer, check_gateway_stopped
from doctor.operations.batch import Batch
from doctor.operations.migrate import Rewriter
from doctor.operations.selection import Selection
from doctor.probes.plugin import find_openclaw
from doctor.report.results import Result
from doctor.targets.repairs import Repairs

NO_HOST = Code("hook.no-host", Severity.ERROR, "OpenClaw or its config is missing.")


def repair_and_install(
    batch: Batch,
    selection: Selection,
    environment: Environment,
    dry_run: bool,
    progress: Callable[[str], object],
) -> Result:
    """The config is written last, so whatever fails leaves it untouched."""
    (path,) = batch.paths
    if path != STANDARD_INPUT and not dry_run:
        saving.recover(path, batch.environment)
    _require_live_config(path, batch)
    migrations = [*all_migrations(), ENABLE_HOOK]
    preview = Rewriter(batch, selection, Repairs(migrations), dry_run=True, in_place=False)
    planned = preview.rewrite(path)
    if dry_run or planned.status == "refused":
        return planned._replace(details={**planned.details, "hook": "not-installed"})

    revision, _ = make_plan(batch.load(path), migrations)
    saving.require_writable(revision)
    installer = Installer(_idle_openclaw(environment), revision.after.configs[0], environment)
    rejected = asyncio.run(install_hook(installer, progress))
    result = preview._replace(dry_run=False).rewrite(path)
    is_refused = result.status == "refused"
    if is_refused:
        outcome = "The hook is installed, but the config is not repaired."
    else:
        outcome = "The hook is installed and loads. 'openclaw doctor --fix' now runs codex-doctor."
    return result._replace(
        findings=[*result.findings, *(revision.locate(rejected) if is_refused else rejected)],
        summary=[*result.summary, outcome],
        details={**result.details, "hook": "loaded"},
    )


def _require_live_config(path: Path, batch: Batch) -> None:
    if path == STANDARD_INPUT or format_of(batch.load(path).source) != "json5":
        message = "OpenClaw reads its config from a JSON5 file, and this is not one."
        raise CannotRun(NO_HOST.at(Location(str(path)), message, "Name the file that it reads."))


def _idle_openclaw(environment: Environment) -> Path:
    openclaw = find_openclaw(environment)
    if openclaw is None:
        hint = "Put it on PATH, or repair the config without the hook: codex-doctor --fix"
        raise CannotRun(NO_HOST.at(None, "OpenClaw is not on PATH, so nothing was changed.", hint))
    for finding in check_gateway_stopped(environment, "Stop it, and run this again."):
        raise Refusal(finding)
    return openclaw
