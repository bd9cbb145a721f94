"""Takes back the last write to a config."""

from pathlib import Path

from doctor.config.environment import Environment
from doctor.config.variables import with_dotenv_files
from doctor.editing import saving
from doctor.report.results import Result


def undo(path: Path | None, profile: str | None) -> Result:
    environment = with_dotenv_files(Environment.current(profile))
    config = path or environment.config_path
    restored = [str(file) for file in saving.undo(config, environment)]
    summary = f"Restored {', '.join(restored)}."
    return Result(str(config), status="restored", summary=[summary], details={"changed": restored})
