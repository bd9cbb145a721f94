"""What a plain check loads, and that it says what Typer's command says."""

import os
import subprocess
import sys

import pytest

from doctor.cli.plain_check import parse_plain_check
from tests.support.cases import FIXTURES

LEGACY = FIXTURES / "migrate/commented/before/openclaw.json"
HEALTHY = FIXTURES / "migrate/commented/after/openclaw.json"
RECORD = FIXTURES / "targets/record-1.json"


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize(
    "arguments",
    [
        ["validate"],
        ["validate", HEALTHY, "missing.json"],
        ["validate", "--json", LEGACY],
        ["preflight", LEGACY, HEALTHY],
        ["preflight", LEGACY, "--target", RECORD, "--json"],
        ["preflight", "--target", "missing.json", HEALTHY],
        ["preflight", LEGACY, "--rehearse"],
        ["preflight", LEGACY, "--rehearse", "--target", RECORD],
    ],
    ids=lambda words: " ".join(getattr(word, "name", word) for word in words),
)
def test_a_plain_check_says_the_same_as_through_typer(arguments, run_doctor):
    assert parse_plain_check(list(map(str, arguments)))

    plain = python("-m", "doctor", *arguments)

    assert (plain.returncode, plain.stdout, plain.stderr) == run_doctor(*arguments)


@pytest.mark.parametrize(
    "line",
    [
        "",
        "migrate a.json",
        "--profile work validate",
        "validate --help",
        "validate -",
        "validate -- a.json",
        "validate a.json --skip legacy",
        "validate --target a.json",
        "validate --rehearse",
        "preflight --target",
        "preflight --target --json",
    ],
)
def test_any_other_command_line_is_left_to_typer(line):
    assert parse_plain_check(line.split()) is None


@pytest.mark.parametrize("command", ["validate", "preflight"])
def test_a_healthy_config_loads_nothing_that_it_does_not_use(command, shell):
    done = python("-X", "importtime", "-m", "doctor", command, HEALTHY)

    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    unused = {"typer", "asyncio", "attr.validators", "ruamel.yaml", "doctor.editing.revising"}
    assert (done.returncode, "jsonschema" in loaded, loaded & unused) == (0, True, set())


def test_a_deferred_module_works_once_it_is_used(shell):
    script = """
from doctor.cli.deferred import defer_unused_imports
defer_unused_imports()
import attrs, platform
from attrs.validators import instance_of
print(attrs.validators.instance_of is instance_of, platform.python_version())
"""

    assert python("-c", script).stdout.split() == ["True", sys.version.split()[0]]
