"""The bare command's report: the findings, then one line for each thing examined."""

import asyncio
import json
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from io import StringIO
from pathlib import Path

from doctor.cli.batch import Batch, report
from doctor.cli.checklist_text import write_line
from doctor.cli.selection import Selection
from doctor.config.environment import Environment
from doctor.config.load import Config
from doctor.examination import UNFINISHED, config_line, no_config_yet, run_probes
from doctor.findings import DoctorError
from doctor.probes.outcome import Line
from doctor.probes.site import stand_in
from doctor.report.reporters import Format
from doctor.report.results import Result, Tally
from doctor.report.text import TextReporter


def examine_file(
    named: Path | None,
    profile: str | None,
    judge: Callable[[Batch], Iterator[Result]],
    selection: Selection,
    probes: Collection[str],
    seconds: float,
    chosen: Format,
) -> int:
    """`judge` validates or repairs the file. The probes then see what is on disk."""
    environment = Environment.current(profile)
    batch = Batch([named or environment.config_path], profile, None)
    name = str(batch.paths[0])
    config: Config | None = None
    if named is None and environment.lacks_config:
        result = Result(name, selection.filter([no_config_yet(name)]), status="missing")
        config = stand_in(environment)
    else:
        (result,) = judge(batch)
        with suppress(DoctorError):
            config = batch.load(batch.paths[0]).configs[0]

    probed = asyncio.run(run_probes(config, environment, probes, seconds))
    probed = [_selected(line, selection) for line in probed]
    lines = [config_line(name, result.findings, probed), *probed]
    findings = [finding for line in lines for finding in line.outcome.findings]
    exit_code = max(result.exit_code, int(selection.fails(findings)))
    _print(result._replace(findings=findings, exit_code=exit_code), lines, selection, chosen)
    return exit_code


def _selected(line: Line, selection: Selection) -> Line:
    """A probe that did not finish must not pass for one that found nothing."""
    kept = [f for f in line.outcome.findings if f.code == UNFINISHED or selection.includes(f.code)]
    return line._replace(outcome=line.outcome._replace(findings=kept))


def _print(result: Result, lines: Sequence[Line], selection: Selection, chosen: Format) -> None:
    if chosen is Format.TEXT:
        reporter, tally = TextReporter(sys.stdout), Tally()
        tally.add(result)
        reporter.add(result)
        if result.summary:
            reporter.terminal.line()
        for line in lines:
            write_line(reporter.terminal, line)
        reporter.terminal.line()
        reporter.finish(tally)
    elif chosen is Format.JSON:
        report(iter([result]), chosen, selection, text := StringIO())
        envelope = json.loads(text.getvalue())
        envelope["checksRun"] += sum(not line.outcome.skipped for line in lines[1:])
        envelope["checksSkipped"] += sum(line.outcome.skipped for line in lines)
        print(json.dumps({**envelope, "probes": [line.as_json() for line in lines]}, indent=2))
    else:
        report(iter([result]), chosen, selection)
