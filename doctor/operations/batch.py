"""Runs one job over many configs. One bad file does not stop the rest."""

import gc
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from doctor.config.environment import Environment
from doctor.config.load import ConfigFile, load_file, load_source
from doctor.config.variables import with_dotenv_files
from doctor.documents.formats import CONFIG_NAME
from doctor.documents.problems import (
    CONFIG_SKIPPED,
    NO_CONFIG,
    TEMPLATE,
    TEMPLATE_SKIPPED,
    UNREADABLE,
)
from doctor.documents.source import STANDARD_INPUT, read_stream
from doctor.editing.sharing import PART, Sharing
from doctor.findings import CannotRun, DoctorError, Location
from doctor.operations.selection import Selection
from doctor.report.results import Result

Job = Callable[[Path], Result]
# With fewer files, starting workers takes longer than it saves.
_MANY = 64


class Input(NamedTuple):
    name: str
    # The folder in which a search found it. A file that was named must hold a config.
    found_in: Path | None = None
    # Otherwise it is only searched for the legacy entry's name.
    may_hold_config: bool = True


class Batch:
    def __init__(self, paths: Sequence[Path] | None, profile: str | None, at: str | None) -> None:
        self.environment = with_dotenv_files(Environment.current(profile))
        self.paths = list(dict.fromkeys(paths or [self._usual_config()]))
        self.at = at
        self.sharing = Sharing(self.environment, at)
        self.on_progress: Callable[[int, int], None] = lambda done, total: None
        # What a job that writes nothing may use.
        self.cores = 1
        # Whether results should carry their repair as replacements of text.
        self.with_fixes = False

    def load(self, path: Path) -> ConfigFile:
        if path == STANDARD_INPUT:
            return load_source(read_stream(path, sys.stdin.buffer), self.environment, self.at)
        return load_file(path, self.environment, self.at)

    def covers(self, path: Path) -> bool:
        return any(path.resolve().is_relative_to(named.resolve()) for named in self.paths)

    def results(
        self, job: Job, selection: Selection | None = None, parallel: bool = False
    ) -> Iterator[Result]:
        """Run the job on each config. A job applies the selection to its own findings."""
        inputs = list(self._inputs())
        parts = self._parts([each for each in inputs if each.name != str(STANDARD_INPUT)])
        without_config = {path: None for path in self.paths if _is_folder(path)}

        def run(given: Input) -> Result | None:
            name, folder, may_hold_config = given
            if not may_hold_config:
                return None if name in parts else _unread(Path(name))
            if given is not inputs[0]:
                # The last file's tree is all cycles. Freeing it at once keeps memory flat.
                gc.collect(0)
            if name in parts:
                return None if folder else _part(name, parts[name])
            return _attempt(job, Path(name), was_named=folder is None)

        outcomes: Iterator[Result | None] = map(run, inputs)
        if (
            parallel
            and self.cores > 1
            and len(inputs) >= _MANY
            and STANDARD_INPUT not in self.paths
        ):
            from doctor.operations.parallel import map_on_cores

            outcomes = map_on_cores(run, inputs, self.cores)
        for done, (_, folder, _) in enumerate(inputs):
            self.on_progress(done, len(inputs))
            result = next(outcomes)
            if result and folder and result.status != "skipped":
                without_config.pop(folder, None)
            if result and selection and result.status == "skipped":
                findings = selection.filter(result.findings)
                result = result._replace(
                    findings=findings, exit_code=int(selection.fails(findings))
                )
            if result:
                yield result
        # Lets the workers go.
        next(outcomes, None)
        for folder in without_config:
            message = "No OpenClaw config was found in this folder, so nothing was checked."
            yield failure(folder, CannotRun(NO_CONFIG.at(Location(str(folder)), message)))

    def _inputs(self) -> Iterator[Input]:
        for path in self.paths:
            if _is_folder(path):
                from doctor.config.search import search

                candidates, others = search(path)
                yield from (Input(name, path) for name in candidates)
                yield from (Input(name, path, may_hold_config=False) for name in others)
            else:
                yield Input(str(path))

    def _parts(self, inputs: list[Input]) -> dict[str, str]:
        """The inputs that another input includes, each with one such input."""
        if len(inputs) < 2:
            return {}
        self.sharing.learn(each.name for each in inputs if each.may_hold_config)
        names = (each.name for each in inputs)
        return {name: whole for name in names for whole in self.sharing.configs_including(name)}

    def _usual_config(self) -> Path:
        path = self.environment.config_path
        if self.environment.lacks_config:
            message = "There is no OpenClaw config here."
            hint = "Name the file, or choose it with --profile or OPENCLAW_CONFIG_PATH."
            raise CannotRun(UNREADABLE.at(Location(str(path)), message, hint))
        return path


def failure(path: Path, error: DoctorError) -> Result:
    status = "not-checked" if isinstance(error, CannotRun) else "refused"
    name = "<stdin>" if path == STANDARD_INPUT else str(path)
    return Result(name, [error.finding], error.exit_code, status)


def _part(name: str, whole: str) -> Result:
    finding = PART.at(Location(name), f"This file is part of {whole}, and is checked with it.")
    return Result(name, [finding], status="skipped")


def _unread(path: Path) -> Result | None:
    from doctor.config.mentions import mention_in_file
    from doctor.config.search import is_own_text

    finding = mention_in_file(path) if is_own_text(path) else None
    return Result(str(path), [finding], status="skipped") if finding else None


def _attempt(job: Job, path: Path, was_named: bool) -> Result | None:
    try:
        return job(path)
    except DoctorError as error:
        code = error.finding.code
        # With a line, the fault lies in what the file holds, and not in where `--at` looked.
        is_malformed = code == NO_CONFIG and error.finding.location.line
        must_hold_config = was_named or (is_malformed and CONFIG_NAME.fullmatch(path.name))
        if must_hold_config or code not in (NO_CONFIG, TEMPLATE):
            return failure(path, error)
        if code == NO_CONFIG and not error.finding.location.path:
            return _unread(path)
        warning = TEMPLATE_SKIPPED if code == TEMPLATE else CONFIG_SKIPPED
        return Result(str(path), [replace(error.finding, code=warning)], status="skipped")


def _is_folder(path: Path) -> bool:
    try:
        return path != STANDARD_INPUT and path.is_dir()
    except OSError:
        return False
