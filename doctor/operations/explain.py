"""Describes what is in effect in a config, or what a check means."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from doctor.checks.effect import effect_of
from doctor.checks.suite import CODES, check_config
from doctor.config.load import Config
from doctor.findings import Code, Severity
from doctor.operations.batch import Batch
from doctor.operations.chat_access import chat_access
from doctor.operations.codes import all_codes, unknown_check
from doctor.report.results import Result


def names_a_check(subject: str) -> bool:
    is_file_name = subject.endswith((".json", ".jsonc", ".yaml", ".yml", ".toml", ".nix"))
    looks_like_id = re.fullmatch(r"[a-z-]{1,40}\.[a-z-]{1,60}", subject) and not is_file_name
    return bool(looks_like_id) and not Path(subject).exists()


def explain_check(name: str) -> Code:
    code = next((code for code in CODES if code.id == name), None) or all_codes().get(name)
    if code is None:
        raise unknown_check(name)
    return code


def explain_configs(batch: Batch) -> Iterator[Result]:
    def job(path: Path) -> Result:
        return Result(str(path), details={"configs": [*map(_describe, batch.load(path).configs)]})

    return batch.results(job)


def _describe(config: Config) -> dict[str, Any]:
    document = config.documents[0]
    return {
        "source": document.file.name,
        "at": document.address,
        **effect_of(config).as_json(),
        "chatAccess": chat_access(config),
        "legacyEntry": bool(config.plugins.legacy_entries),
        "errors": sum(finding.severity is Severity.ERROR for finding in check_config(config)),
    }
