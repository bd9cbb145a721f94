"""The examination and the settings in effect, as the gateway's page shows them."""

from pathlib import Path
from typing import Any

from doctor.checks.effect import effect_of
from doctor.config.environment import Environment
from doctor.config.live import valid_settings
from doctor.config.load import load_or_empty
from doctor.config.variables import with_dotenv_files
from doctor.examination import examine
from doctor.findings import DoctorError
from doctor.report.envelope import finding_json
from doctor.runtime.app_server.pool import Pool


async def health_report(path: Path | None, environment: Environment, pool: Pool) -> dict[str, Any]:
    checks = [
        line.as_json() | {"findings": [finding_json(each) for each in line.outcome.findings]}
        for line in await examine(path, environment, pool=pool)
    ]
    return {"checks": checks, "settings": _settings_in_effect(path, environment)}


def _settings_in_effect(path: Path | None, environment: Environment) -> dict[str, Any] | None:
    """None while the runtime refuses the config. The examination says why."""
    try:
        config = load_or_empty(path, with_dotenv_files(environment)).configs[0]
        valid_settings(config)
    except DoctorError:
        return None
    return effect_of(config).as_json()
