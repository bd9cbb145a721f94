"""Reports the examination and the settings in effect, for the gateway's page."""

from pathlib import Path
from typing import Any

from doctor.checks.effect import effect_of
from doctor.config.environment import Environment
from doctor.config.load import load_or_empty
from doctor.config.variables import with_dotenv_files
from doctor.findings import DoctorError
from doctor.operations.examine import examine
from doctor.report.envelope import finding_json
from doctor.runtime.app_server.pool import Pool
from doctor.runtime.live_settings import valid_settings


async def health_report(path: Path | None, environment: Environment, pool: Pool) -> dict[str, Any]:
    checks = [
        line.as_json() | {"findings": [finding_json(each) for each in line.outcome.findings]}
        for line in await examine(path, environment, pool=pool)
    ]
    return {"checks": checks, "settings": _settings_in_effect(path, environment)}


def _settings_in_effect(path: Path | None, environment: Environment) -> dict[str, Any] | None:
    """The settings in effect, or None while the runtime refuses the config."""
    try:
        config = load_or_empty(path, with_dotenv_files(environment)).configs[0]
        valid_settings(config)
    except DoctorError:
        return None
    return effect_of(config).as_json()
