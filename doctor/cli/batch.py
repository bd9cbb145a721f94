"""Running one job over the files of a command line. One bad file does not stop the rest."""

import gc
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TextIO

from doctor.checks.suite import CODES
from doctor.cli.selection import Selection
from doctor.config.environment import Environment
from doctor.config.load import ConfigFile, load_file, load_source
from doctor.config.sharing import PART, Sharing
from doctor.config.variables import with_dotenv_files
from doctor.documents.problems import (
    CONFIG_SKIPPED,
    NO_CONFIG,
    TEMPLATE,
    TEMPLATE_SKIPPED,
    UNREADABLE,
)
from doctor.documents.source import STANDARD_INPUT, read_stream
from doctor.findings import CannotRun, DoctorError, Location
from doctor.report.reporters import Format, make_reporter
from doctor.report.results import Result, Tally

_PROGRESS_INTERVAL = 0.1


class Input(NamedTuple):
    name: str
    # The folder in which a search found it. A file that was named must hold a config.
    found_in: Path | None = None


class Batch:
    def __init__(self, paths: Sequence[Path] | None, profile: str | None, at: str | None) -> None:
        self.environment = with_dotenv_files(Environment.current(profile))
        self.paths = list(dict.fromkeys(paths or [self._usual_config()]))
        self.at = at
        self.sharing = Sharing(self.environment, at)

    def load(self, path: Path) -> ConfigFile:
        if path == STANDARD_INPUT:
            return load_source(read_stream(path, sys.stdin.buffer), self.environment, self.at)
        return load_file(path, self.environment, self.at)

    def covers(self, path: Path) -> bool:
        return any(path.resolve().is_relative_to(named.resolve()) for named in self.paths)

    def results(self, job: Callable[[Path], Result]) -> Iterator[Result]:
        inputs = list(self._inputs())
        parts = self._parts([name for name, _ in inputs if name != str(STANDARD_INPUT)])
        barren = {path: None for path in self.paths if _is_folder(path)}
        progress = _Progress(len(inputs))
        for done, (name, folder) in enumerate(inputs):
            progress.show(done)
            if done:
                # The last file's tree is all cycles. Freeing it at once keeps memory flat.
                gc.collect(0)
            if name in parts:
                result = None if folder else _part(name, parts[name])
            else:
                result = _attempt(job, Path(name), was_named=folder is None)
            if result and folder and result.status != "skipped":
                barren.pop(folder, None)
            if result:
                progress.hide(only_if=bool(result.findings or result.summary or result.diff))
                yield result
        progress.hide()
        for folder in barren:
            message = "No OpenClaw config was found in this folder, so nothing was checked."
            yield failure(folder, CannotRun(NO_CONFIG.at(Location(str(folder)), message)))

    def _inputs(self) -> Iterator[Input]:
        for path in self.paths:
            if _is_folder(path):
                from doctor.config.search import search

                yield from (Input(name, path) for name in search(path))
            else:
                yield Input(str(path))

    def _parts(self, names: list[str]) -> dict[str, str]:
        """The inputs that another input includes, each with one such input."""
        if len(names) < 2:
            return {}
        self.sharing.learn(names)
        return {name: whole for name in names for whole in self.sharing.configs_including(name)}

    def _usual_config(self) -> Path:
        path = self.environment.config_path
        if self.environment.lacks_config:
            message = "There is no OpenClaw config here."
            hint = "Name the file, or choose it with --profile or OPENCLAW_CONFIG_PATH."
            raise CannotRun(UNREADABLE.at(Location(str(path)), message, hint))
        return path


def report(
    results: Iterator[Result], chosen: Format, selection: Selection, stream: TextIO | None = None
) -> int:
    """Print the results as they come. Returns the exit code."""
    run = sum(map(selection.includes, CODES))
    tally = Tally(checks_run=run, checks_skipped=len(CODES) - run)
    reporter = make_reporter(chosen, stream or sys.stdout)
    for result in results:
        if result.status == "skipped":
            # No job has seen this file, so the selection has yet to apply.
            findings = selection.filter(result.findings)
            result = result._replace(findings=findings, exit_code=int(selection.fails(findings)))
        tally.add(result)
        reporter.add(result)
    reporter.finish(tally)
    return tally.exit_code


def failure(path: Path, error: DoctorError) -> Result:
    status = "not-checked" if isinstance(error, CannotRun) else "refused"
    name = "<stdin>" if path == STANDARD_INPUT else str(path)
    return Result(name, [error.finding], error.exit_code, status)


def _part(name: str, whole: str) -> Result:
    finding = PART.at(Location(name), f"This file is part of {whole}, and is checked with it.")
    return Result(name, [finding], status="skipped")


def _attempt(job: Callable[[Path], Result], path: Path, was_named: bool) -> Result | None:
    try:
        return job(path)
    except DoctorError as error:
        code = error.finding.code
        if was_named or code not in (NO_CONFIG, TEMPLATE):
            return failure(path, error)
        if code == NO_CONFIG and not error.finding.location.path:
            return None
        warning = TEMPLATE_SKIPPED if code == TEMPLATE else CONFIG_SKIPPED
        return Result(str(path), [replace(error.finding, code=warning)], status="skipped")


def _is_folder(path: Path) -> bool:
    try:
        return path != STANDARD_INPUT and path.is_dir()
    except OSError:
        return False


class _Progress:
    """A count on the terminal's last line, which is cleared before anything else is printed."""

    def __init__(self, total: int) -> None:
        self.total = total
        self.is_wanted = total > 1 and sys.stderr.isatty()
        self.is_showing = False
        self.due = 0.0

    def show(self, done: int) -> None:
        if self.is_wanted and (time.monotonic() >= self.due or not self.is_showing):
            print(f"\r{done:,} of {self.total:,} files", end="", file=sys.stderr, flush=True)
            self.is_showing, self.due = True, time.monotonic() + _PROGRESS_INTERVAL

    def hide(self, only_if: bool = True) -> None:
        if self.is_showing and only_if:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self.is_showing = False
