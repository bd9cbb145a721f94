"""Examines the config, Codex on this machine and the bundle."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from doctor.checks.suite import check_file
from doctor.config.environment import Environment
from doctor.config.load import Config, load_or_empty
from doctor.config.variables import with_dotenv_files
from doctor.findings import Code, DoctorError, Finding, Location, Severity
from doctor.operations.batch import Batch
from doctor.operations.selection import Selection
from doctor.probes.app_server import probe_app_server, probe_endpoints, probe_login
from doctor.probes.codex_config import probe_codex_config
from doctor.probes.context import Context, empty_config
from doctor.probes.home import probe_home
from doctor.probes.native import probe_native
from doctor.probes.outcome import TITLES, Line, Outcome
from doctor.probes.pairings import probe_pairings
from doctor.probes.plugin import probe_plugin
from doctor.probes.session_index import probe_session_index
from doctor.probes.store import probe_store
from doctor.probes.waiting import in_thread
from doctor.report.results import Result
from doctor.runtime.app_server.pool import Pool

NO_CONFIG_YET = Code("file.none-yet", Severity.WARNING, "OpenClaw has no config yet.")
UNFINISHED = Code("probe.unfinished", Severity.ERROR, "A probe could not finish.")

DEADLINE = 10.0
# Lets a probe that keeps the deadline itself say what it was waiting for.
_GRACE = 1.5
_SOCKETS = ("websocket", "unix")


def _probe_bundle() -> Outcome:
    from doctor.bundle.installed import verify_installed

    verification = verify_installed()
    return Outcome(verification.summary, verification.findings)


_PROBES: dict[str, Callable[[Context], Awaitable[Outcome]]] = {
    "codex": lambda context: probe_native(context.environment, context.seconds),
    "home": lambda context: in_thread(partial(probe_home, context.config)),
    "codex-config": probe_codex_config,
    "app-server": probe_app_server,
    "index": probe_session_index,
    "login": probe_login,
    "endpoints": probe_endpoints,
    "store": probe_store,
    "nodes": probe_pairings,
    "package": lambda context: in_thread(
        partial(probe_plugin, context.config, context.environment)
    ),
    "bundle": lambda context: in_thread(_probe_bundle),
}


class Examination(NamedTuple):
    # The config's result, with the probes' findings added.
    result: Result
    lines: list[Line]


def examine_file(
    named: Path | None,
    profile: str | None,
    judge: Callable[[Batch], Iterator[Result]],
    selection: Selection,
    probes: Collection[str],
    seconds: float,
) -> Examination:
    """Validate or repair the file with `judge`, then probe what is on disk."""
    environment = Environment.current(profile)
    batch = Batch([named or environment.config_path], profile, None)
    name = str(batch.paths[0])
    _preload_socket_library(batch)
    config: Config | None = None
    if named is None and environment.lacks_config:
        result = Result(name, selection.filter([no_config_yet(name)]), status="missing")
        config = empty_config(environment)
    else:
        (result,) = judge(batch)
        with suppress(DoctorError):
            config = batch.load(batch.paths[0]).configs[0]

    probed = asyncio.run(run_probes(config, environment, probes, seconds))
    probed = [_selected(line, selection) for line in probed]
    lines = [config_line(name, result.findings, probed), *probed]
    findings = [finding for line in lines for finding in line.outcome.findings]
    exit_code = max(result.exit_code, int(selection.fails(findings)))
    return Examination(result._replace(findings=findings, exit_code=exit_code), lines)


async def examine(
    path: Path | None, environment: Environment, *, pool: Pool | None = None
) -> list[Line]:
    """Every line of the checklist. A bad config is a finding, and `pool` is left open."""
    config, name = None, str(path or environment.config_path)
    try:
        loaded = load_or_empty(path, with_dotenv_files(environment))
        config = loaded.configs[0]
        findings = check_file(loaded) if loaded.source.exists else [no_config_yet(name)]
    except DoctorError as error:
        findings = [error.finding]
    lines = await run_probes(config, environment, pool=pool)
    return [config_line(name, findings, lines), *lines]


async def run_probes(
    config: Config | None,
    environment: Environment,
    wanted: Collection[str] = TITLES,
    seconds: float = DEADLINE,
    pool: Pool | None = None,
) -> list[Line]:
    """Run the probes concurrently. With an unreadable config (None), nothing is connected to."""
    known = config or empty_config(environment)
    async with Context(known, environment, seconds, config is None, pool, wanted) as context:
        return await asyncio.gather(*(_run(name, context) for name in TITLES if name in wanted))


def config_line(name: str, findings: Sequence[Finding], probed: Sequence[Line]) -> Line:
    """The config's line of the checklist, less the findings that a probe also reports."""
    elsewhere = {finding.code for line in probed for finding in line.outcome.findings}
    own = [finding for finding in findings if finding.code not in elsewhere]
    is_absent = any(finding.code == NO_CONFIG_YET for finding in own)
    return Line("config", "OpenClaw config", Outcome(f"none at {name}" if is_absent else name, own))


def no_config_yet(name: str) -> Finding:
    return NO_CONFIG_YET.at(
        Location(name),
        "There is no OpenClaw config here, so the defaults were examined.",
        hint="'codex-doctor onboard' creates one. Choose another with --config or --profile.",
    )


def _preload_socket_library(batch: Batch) -> None:
    """Import aiohttp on another core, if it will be needed.

    Most of that time goes to loading certificates, during which Python runs other threads.
    """

    def preload() -> None:
        with suppress(ImportError):
            import_module("aiohttp")

    with suppress(DoctorError):
        settings = batch.load(batch.paths[0]).configs[0].plugins.settings
        if any(each.key == "transport" and each.text in _SOCKETS for each in settings.walk()):
            Thread(target=preload).start()


def _selected(line: Line, selection: Selection) -> Line:
    """Filter a line's findings. An unfinished probe must not pass for one that found nothing."""
    kept = [f for f in line.outcome.findings if f.code == UNFINISHED or selection.includes(f.code)]
    return line._replace(outcome=line.outcome._replace(findings=kept))


async def _run(name: str, context: Context) -> Line:
    try:
        async with asyncio.timeout(context.seconds + _GRACE):
            return Line(name, TITLES[name], await _PROBES[name](context))
    except TimeoutError:
        cause, hint = f"it took more than {context.seconds:g} s", "Try again, or raise --timeout."
    except OSError as error:
        cause = f"{str(error.strerror).lower()} ({error.filename})"
        hint = "Run as the user that OpenClaw runs as."
    finding = UNFINISHED.at(None, f"The probe '{name}' did not finish: {cause}.", hint)
    return Line(name, TITLES[name], Outcome("unknown", [finding]))
