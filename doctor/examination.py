"""The whole examination: the config, the live probes and the bundle."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from functools import partial
from pathlib import Path

from doctor.checks.suite import check_file
from doctor.config.environment import Environment
from doctor.config.load import Config, load_or_empty
from doctor.config.variables import with_dotenv_files
from doctor.findings import Code, DoctorError, Finding, Location, Severity
from doctor.probes.app_server import probe_app_server, probe_endpoints, probe_login
from doctor.probes.codex_config import probe_codex_config
from doctor.probes.home import probe_home
from doctor.probes.native import probe_native
from doctor.probes.outcome import TITLES, Line, Outcome
from doctor.probes.plugin import probe_plugin
from doctor.probes.site import Site, stand_in
from doctor.probes.store import probe_store
from doctor.probes.waiting import in_thread
from doctor.runtime.app_server.pool import Pool

NO_CONFIG_YET = Code(
    "file.none-yet", Severity.WARNING, "There is no config where OpenClaw would look for one."
)
UNFINISHED = Code(
    "probe.unfinished",
    Severity.ERROR,
    "A probe ran past its deadline, or could not read what it needs.",
)

DEADLINE = 10.0
# Lets a probe that keeps the deadline itself say what it was waiting for.
_GRACE = 1.5


def _probe_bundle() -> Outcome:
    from doctor.bundle.installed import verify_installed

    verification = verify_installed()
    return Outcome(verification.summary, verification.findings)


_PROBES: dict[str, Callable[[Site], Awaitable[Outcome]]] = {
    "codex": lambda site: probe_native(site.environment, site.seconds),
    "home": lambda site: in_thread(partial(probe_home, site.config)),
    "codex-config": lambda site: in_thread(partial(probe_codex_config, site.config)),
    "app-server": probe_app_server,
    "login": probe_login,
    "endpoints": probe_endpoints,
    "store": probe_store,
    "package": lambda site: in_thread(partial(probe_plugin, site.config, site.environment)),
    "bundle": lambda site: in_thread(_probe_bundle),
}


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
    """Side by side. Without a config, because it is unreadable, nothing is connected to."""
    known = config or stand_in(environment)
    async with Site(known, environment, seconds, config is None, pool) as site:
        return await asyncio.gather(*(_run(name, site) for name in TITLES if name in wanted))


def config_line(name: str, findings: Sequence[Finding], probed: Sequence[Line]) -> Line:
    """What both a static check and a probe report stands on the probe's line."""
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


async def _run(name: str, site: Site) -> Line:
    try:
        async with asyncio.timeout(site.seconds + _GRACE):
            return Line(name, TITLES[name], await _PROBES[name](site))
    except TimeoutError:
        cause, hint = f"it took more than {site.seconds:g} s", "Try again, or raise --timeout."
    except OSError as error:
        cause = f"{str(error.strerror).lower()} ({error.filename})"
        hint = "Run as the user that OpenClaw runs as."
    finding = UNFINISHED.at(None, f"The probe '{name}' did not finish: {cause}.", hint)
    return Line(name, TITLES[name], Outcome("unknown", [finding]))
