"""What holds for every format."""

import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from doctor.findings import Code, Location, Severity
from doctor.report.reporters import Format, make_reporter
from doctor.report.results import Result, Tally
from tests.support.cases import with_settings
from tests.support.reports import reported_ids

FORMATS = [chosen.value for chosen in Format]
MACHINE_FORMATS = [chosen for chosen in FORMATS if chosen != "text"]
ERROR, WARNING = "settings.unknown-key", "values.unset-variable"


@pytest.mark.parametrize("chosen", FORMATS)
@pytest.mark.parametrize(
    "command",
    [["validate"], ["preflight"], ["migrate", "--dry-run"]],
    ids=" ".join,
)
@pytest.mark.parametrize(
    ("flags", "exit_code", "ids"),
    [
        ([], 1, {ERROR, WARNING}),
        (["--only", "values"], 0, {WARNING}),
        (["--skip", ERROR, "--fail-on", "warning"], 1, {WARNING}),
        (["--skip", "settings,values", "--fail-on", "info"], 0, set()),
    ],
)
def test_selection(chosen, command, flags, exit_code, ids, run_doctor, write_config):
    config = write_config(with_settings({"extra": 1}, x="${UNSET}"))
    run = run_doctor(*command, config, *flags, "--format", chosen)
    assert (run.exit_code, set(reported_ids(chosen, run.stdout))) == (exit_code, ids)


@pytest.mark.parametrize("chosen", FORMATS)
def test_selection_applies_to_a_skipped_template(chosen, run_doctor, write_config):
    write_config("{}")
    write_config("{ plugins: { entries: {{ entries }} } }", "openclaw.json.j2")

    def outcome(*flags):
        run = run_doctor("validate", ".", "--format", chosen, *flags)
        return run.exit_code, reported_ids(chosen, run.stdout)

    assert outcome() == (0, ["file.template-skipped"])
    assert outcome("--fail-on", "warning") == (1, ["file.template-skipped"])
    assert outcome("--fail-on", "warning", "--skip", "file.template-skipped") == (0, [])


@pytest.mark.parametrize("chosen", MACHINE_FORMATS)
def test_each_format_holds_the_same_findings(chosen, fleet, run_doctor):
    text, run = (run_doctor("preflight", fleet, "--format", name) for name in ("text", chosen))
    assert len(reported_ids("text", text.stdout)) > 4
    assert reported_ids(chosen, run.stdout) == reported_ids("text", text.stdout)
    assert (run.exit_code, run.stderr) == (2, "")


@pytest.mark.parametrize("chosen", MACHINE_FORMATS)
@pytest.mark.parametrize(
    ("arguments", "check_id"),
    [
        ("validate --format {}", "file.unreadable"),
        ("--only nonsense --format {}", "usage.unknown-check"),
        ("validate . --only nonsense --format={}", "usage.unknown-check"),
        ("preflight . --format text --target gone.tgz --format {}", "usage.target"),
        ("validate --fail-on never --format {}", "usage.arguments"),
        ("valdate --format {}", "usage.arguments"),
        ("--nonsense --format {}", "usage.arguments"),
    ],
)
def test_a_command_that_cannot_start_answers_in_the_format(chosen, arguments, check_id, run_doctor):
    run = run_doctor(*arguments.format(chosen).split())
    assert (run.exit_code, reported_ids(chosen, run.stdout)) == (2, [check_id])


def test_a_file_named_like_a_flag_chooses_no_format(run_doctor):
    run = run_doctor("validate", "--only", "nonsense", "--", "--json", "--format=sarif")
    assert (run.stdout, reported_ids("text", run.stderr)) == ("", ["usage.unknown-check"])


@pytest.mark.parametrize("chosen", MACHINE_FORMATS)
def test_no_secret_is_reported(chosen, run_doctor, write_config):
    config = write_config('{ token: "hunter", plugins: { entries: { "codex-supervisor": {} } } }')
    output = run_doctor("preflight", config, "--format", chosen).stdout
    assert "***" in output and "hunter" not in output


@pytest.mark.parametrize("chosen", MACHINE_FORMATS)
def test_a_large_report_is_not_held_in_memory(chosen, tmp_path):
    code, count = Code("a.b", Severity.ERROR, "Meaning."), 400
    with (tmp_path / "report").open("w") as stream:
        reporter = make_reporter(Format(chosen), stream)
        tracemalloc.start()
        try:
            for number in range(count):
                name = f"{number}.json"
                reporter.add(Result(name, [code.at(Location(name), name * 1000)], 1))
            tally = Tally()
            reporter.finish(tally)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert peak < (tmp_path / "report").stat().st_size / 2
    assert len(reported_ids(chosen, (tmp_path / "report").read_text())) == count


def test_only_the_chosen_reporter_is_imported_and_any_encoding_will_do(shell, awkward):
    command = [sys.executable, "-X", "importtime", "-m", "doctor", "validate", "--format", "junit"]
    run = subprocess.run(
        [*command, Path(awkward)],
        capture_output=True,
        env={**os.environ, "PYTHONIOENCODING": "cp1252"},
    )
    assert ERROR in reported_ids("junit", run.stdout)
    imported = {line.rpartition(b"|")[2].strip() for line in run.stderr.splitlines()}
    assert b"doctor.report.junit" in imported
    assert not imported & {b"doctor.report.sarif", b"doctor.report.github"}
