"""Runs the steps of onboarding. The config is written last, so a failure leaves it untouched."""

import asyncio
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from doctor.bundle.installed import verify_installed
from doctor.config.environment import Environment
from doctor.config.load import ConfigFile, load_file, load_source
from doctor.config.variables import with_dotenv_files
from doctor.documents.formats import format_of
from doctor.documents.source import STANDARD_INPUT, SourceFile
from doctor.editing import saving
from doctor.editing.revision import Revision
from doctor.editing.sharing import Sharing
from doctor.findings import DoctorError, Finding
from doctor.onboarding.backend import probe_backend
from doctor.onboarding.backend_flags import BackendFlags
from doctor.onboarding.codex_plugin import check_installable, install_plugin
from doctor.onboarding.enabling import plan_enabling
from doctor.onboarding.results import Onboarded, Reason, Skip
from doctor.probes.native import MISSING, probe_native
from doctor.probes.outcome import TITLES, Line, Outcome
from doctor.probes.plugin import find_openclaw, find_plugin, probe_plugin

_TITLES = {**TITLES, "backend": "Backend"}
_NOT_INSTALLED = "The codex plugin could not be installed."
_BROKEN = "The installed codex plugin is broken."


class Proposal(NamedTuple):
    """What the user is asked to agree to."""

    diff: str
    notes: Sequence[Finding]
    installs_plugin: bool


@dataclass
class Onboarding:
    path: Path
    environment: Environment
    flags: BackendFlags
    confirm: Callable[[Proposal], bool]
    # Told of each step as it ends.
    show: Callable[[Line], object] = lambda line: None
    _lines: list[Line] = field(default_factory=list)
    _notes: Sequence[Finding] = ()
    _diff: str = ""
    _backups: Path | None = None

    def run(self) -> Onboarded:
        try:
            self._steps()
        except Skip as skip:
            return self._result(skip.reason, str(skip), skip.findings)
        except OSError as error:
            return self._result(Reason.SYSTEM_ERROR, f"A step could not be taken: {error}.", ())
        if self._backups:
            return self._result(Reason.CHECKS_PASSED, "Supervision is enabled.", self._notes)
        return self._result(Reason.ALREADY_ENABLED, "Supervision is already enabled.", ())

    def _steps(self) -> None:
        with _skipping(Reason.CONFIG_INVALID, "The config cannot be read or edited as it is."):
            revision, self._notes = plan_enabling(self._load())
        self._diff, config = revision.diff, revision.after.configs[0]
        environment = self.environment
        openclaw = find_openclaw(environment)
        installer = None if find_plugin(config, openclaw) else openclaw
        if not revision.steps and not installer:
            return
        _require_own_files(revision)
        # Known before the plugin is installed, since an installed plugin is an active one.
        with _skipping(Reason.WRITE_FAILED, "The config cannot be written."):
            saving.require_writable(revision)

        native = asyncio.run(probe_native(environment))
        self._note("codex", native)
        if any(finding.code == MISSING for finding in native.findings):
            raise Skip(Reason.NO_NATIVE_CODEX, "No native Codex was found.")
        backend = asyncio.run(probe_backend(config, environment, self.flags))
        self._require("backend", backend, Reason.BACKEND_FAILED, "The backend failed its check.")
        verification = verify_installed(thorough=True)
        runtime = Outcome(verification.summary, verification.findings)
        self._require("bundle", runtime, Reason.RUNTIME_FAILED, "The runtime failed its check.")

        plugin = check_installable(environment) if installer else probe_plugin(config, environment)
        if not installer or plugin.findings:
            problem = _NOT_INSTALLED if installer else _BROKEN
            self._require("package", plugin, Reason.INSTALL_FAILED, problem)
        if not self.confirm(Proposal(self._diff, self._notes, bool(installer))):
            raise Skip(Reason.NOT_CONFIRMED, "The checks passed, but the change was not confirmed.")
        if installer:
            plugin = asyncio.run(install_plugin(installer, config, environment))
            problem = _BROKEN if find_plugin(config, openclaw) else _NOT_INSTALLED
            self._require("package", plugin, Reason.INSTALL_FAILED, problem)
        if revision.steps:
            with _skipping(Reason.WRITE_FAILED, "The config could not be written."):
                self._backups = saving.save(revision)

    def _load(self) -> ConfigFile:
        if self.path == STANDARD_INPUT:
            raise Skip(Reason.CONFIG_INVALID, "Onboarding edits a file, so --config cannot be '-'.")
        environment = with_dotenv_files(self.environment)
        saving.recover(self.path, environment)
        new = SourceFile(self.path, "{\n}\n", exists=False)
        # OpenClaw reads neither YAML nor TOML, so such a file is reported missing, not created.
        if os.path.lexists(self.path) or format_of(new) in ("yaml", "toml"):
            return load_file(self.path, environment)
        return load_source(new, environment)

    def _note(self, name: str, outcome: Outcome) -> None:
        self._lines.append(Line(name, _TITLES[name], outcome))
        self.show(self._lines[-1])

    def _require(self, name: str, outcome: Outcome, reason: Reason, message: str) -> None:
        self._note(name, outcome)
        if outcome.status == "error":
            raise Skip(reason, message)

    def _result(self, reason: Reason, message: str, more: Sequence[Finding]) -> Onboarded:
        findings = [*(finding for line in self._lines for finding in line.outcome.findings), *more]
        source = str(self.path)
        return Onboarded(reason, message, source, self._lines, findings, self._diff, self._backups)


@contextmanager
def _skipping(reason: Reason, message: str) -> Iterator[None]:
    try:
        yield
    except DoctorError as error:
        raise Skip(reason, message, error.finding) from None


def _require_own_files(revision: Revision) -> None:
    """Refuse to edit a file that another config includes, which would be switched on too."""
    own = revision.before.source.path
    sharing = Sharing(revision.before.environment, None)
    sharing.learn_neighbours(own)
    for source in revision.changed:
        for other in sharing.configs_including(source.path):
            if Path(other).resolve() != own.resolve():
                message = f"{other} includes {source.name} too, so enable supervision by hand."
                raise Skip(Reason.WRITE_FAILED, message)
