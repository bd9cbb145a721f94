"""The public Python API. Nothing else in this package is one. See docs/api.md."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from doctor import findings as _findings
from doctor.config.environment import Environment as _Environment
from doctor.operations.batch import Batch as _Batch
from doctor.operations.migrate import migrate as _migrate
from doctor.operations.selection import Selection as _Selection
from doctor.operations.validate import validate as _validate
from doctor.report.results import Result as _Result

__all__ = ["Finding", "Onboarding", "Probe", "Report", "migrate", "onboard", "validate"]


@dataclass(frozen=True, kw_only=True)
class Finding:
    check_id: str
    severity: Literal["info", "warning", "error"]
    message: str
    fix_hint: str | None
    # The dotted setting, and the file.
    path: str | None
    source: str | None
    line: int | None
    column: int | None


@dataclass(frozen=True, kw_only=True)
class Report:
    ok: bool
    findings: tuple[Finding, ...]
    written: bool
    diff: str


@dataclass(frozen=True, kw_only=True)
class Probe:
    id: str
    title: str
    status: Literal["ok", "warning", "error", "skipped"]
    summary: str


@dataclass(frozen=True, kw_only=True)
class Onboarding:
    supervision: Literal["enabled", "already-enabled", "skipped"]
    reason: str
    message: str
    probes: tuple[Probe, ...]
    findings: tuple[Finding, ...]
    written: bool
    diff: str


def validate(path: str | os.PathLike[str] | None = None) -> Report:
    """Check a config, or those in a folder. Starts no process and writes nothing."""
    return _report(_validate(_batch(path), _Selection()))


def migrate(
    path: str | os.PathLike[str] | None = None, *, dry_run: bool = False, fix: bool = False
) -> Report:
    """Move the legacy entry, with a backup that `codex-doctor undo` restores.

    With `fix`, also make the other repairs of `codex-doctor --fix`.
    """
    return _report(_migrate(_batch(path), _Selection(), fix=fix, dry_run=dry_run))


def onboard(
    path: str | os.PathLike[str] | None = None,
    *,
    backend: str | None = None,
    model: str | None = None,
    base_url: str | None = None,
    api_key_env: str | None = None,
    backend_verified: bool = False,
    timeout: float = 60.0,
    confirm: Callable[[str], bool] | None = None,
) -> Onboarding:
    """Enable supervision where that is possible and allowed.

    `confirm` is shown the diff once every check has passed. Without it, the answer is yes.
    """
    from doctor.onboarding import flow
    from doctor.onboarding.backend_flags import BackendFlags, Kind

    kind = None if backend is None else Kind(backend)
    flags = BackendFlags(kind, model, base_url, api_key_env, backend_verified, timeout)
    environment = _Environment.current()
    result = flow.Onboarding(
        _file(path), environment, flags, lambda proposal: not confirm or confirm(proposal.diff)
    ).run()
    return Onboarding(
        supervision=result.supervision,
        reason=result.reason.value,
        message=result.message,
        probes=tuple(Probe(**line.as_json()) for line in result.lines),
        findings=_public(result.findings),
        written=result.backups is not None,
        diff=result.diff,
    )


def _file(path: str | os.PathLike[str] | None) -> Path:
    # Absolute, so that `-` is a file's name and never this process's standard input.
    return _Environment.current().config_path if path is None else Path(path).absolute()


def _batch(path: str | os.PathLike[str] | None) -> _Batch:
    return _Batch([_file(path)], None, None)


def _report(outcome: Iterable[_Result]) -> Report:
    results = list(outcome)
    return Report(
        ok=not any(result.exit_code for result in results),
        findings=_public(finding for result in results for finding in result.findings),
        written=any(result.status == "written" for result in results),
        diff="".join(result.diff for result in results),
    )


def _public(findings: Iterable[_findings.Finding]) -> tuple[Finding, ...]:
    return tuple(
        Finding(
            check_id=each.code.id,
            severity=each.severity.value,
            message=each.message,
            fix_hint=each.hint,
            path=each.location.path,
            source=each.location.source,
            line=each.location.line,
            column=each.location.column,
        )
        for each in findings
    )
