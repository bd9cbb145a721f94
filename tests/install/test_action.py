"""The action's own scripts, run as a GitHub runner runs them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support.cases import FIXTURES, LEGACY_ON
from tests.support.releases import environment_in, made_up_release
from tests.support.reports import CONFIGS, annotations, reported_ids

pytestmark = [pytest.mark.install, pytest.mark.timeout(600)]

PROJECT = FIXTURES.parent
ACTION = YAML(typ="safe").load(PROJECT / "action.yml")
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}


def expand(text, context):
    return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context.get(match[1], ""), text)


def run_step(name, context, workspace, temporary):
    """Adds the step's outputs to the context."""
    step, outputs = STEPS[name], temporary / "outputs"
    assert step["shell"] == "bash" and "${{" not in step["run"]
    outputs.write_text("")
    environment = {
        **os.environ,
        **{variable: expand(text, context) for variable, text in step["env"].items()},
        "GITHUB_ACTION_PATH": PROJECT,
        "GITHUB_OUTPUT": outputs,
        "GITHUB_PATH": temporary / "path",
        "GITHUB_WORKSPACE": workspace,
        "RUNNER_TEMP": temporary,
    }
    shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    run = subprocess.run(shell, cwd=workspace, env=environment, capture_output=True, text=True)
    for line in outputs.read_text().splitlines():
        output, _, value = line.partition("=")
        context[f"steps.{name}.outputs.{output}"] = value
    return run


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    (workspace / "venv.py").write_text("raise SystemExit('The checkout was imported.')")
    context = {"steps.python.outputs.python-path": sys.executable}
    run = run_step("install", context, workspace, tmp_path_factory.mktemp("runner temp"))
    assert run.returncode == 0, run.stderr
    return context


def is_due(step, context):
    conditions = re.findall(r"(\S+) != '(\w*)'", step.get("if", ""))
    assert step.get("if", "") == " && ".join(f"{name} != '{text}'" for name, text in conditions)
    return all(context.get(name, "") != text for name, text in conditions)


def use_cache(name, context, cache):
    """What actions/cache does, with a dict for GitHub's store."""
    path, key = (expand(STEPS[name]["with"][each], context) for each in ("path", "key"))
    if name == "save":
        cache[key] = Path(path).read_bytes()
    elif key in cache:
        Path(path).parent.mkdir(parents=True)
        Path(path).write_bytes(cache[key])
        context["steps.restore.outputs.cache-hit"] = "true"


@pytest.fixture
def run_action(installed, shell, tmp_path, tmp_path_factory):
    cache = {}

    def run(**given):
        context = dict(installed)
        for name, definition in ACTION["inputs"].items():
            value = given.pop(name.replace("-", "_"), definition.get("default", ""))
            context[f"inputs.{name}"] = value
        assert not given
        temporary = tmp_path_factory.mktemp("runner")
        for name in list(STEPS)[2:-1]:
            if is_due(STEPS[name], context) and name in ("restore", "save"):
                use_cache(name, context, cache)
            elif is_due(STEPS[name], context) and "run" in STEPS[name]:
                run = run_step(name, context, tmp_path, temporary)
                assert run.returncode == 0, run.stderr
        run = run_step("preflight", context, tmp_path, temporary)
        assert expand(ACTION["outputs"]["exit-code"]["value"], context) == str(run.returncode)
        return run

    return run


@pytest.mark.parametrize(
    ("config", "inputs", "exit_code"),
    [
        ("ready", {}, 0),
        ("repairable", {}, 3),
        ("blocked", {"paths": ""}, 1),
        ("broken", {}, 2),
        ("blocked", {"skip": "legacy\nvalues, settings\n"}, 0),
        ("blocked", {"only": "legacy"}, 0),
        ("warned", {"fail_on": "warning"}, 1),
        ("ready", {"target": "gone.tgz"}, 2),
    ],
)
def test_the_step_ends_as_preflight_does(config, inputs, exit_code, run_action, write_config):
    write_config(CONFIGS[config])
    run = run_action(**inputs)
    assert (run.returncode, run.stderr) == (exit_code, "")


def test_a_release_is_recorded_once_and_then_needs_no_node(run_action, write_config, shell):
    fetched = shell / ".cache/codex-doctor/v1/npm/openclaw-2027.1.1"
    made_up_release(fetched)
    write_config({"kitchn": {}}, "deploy/openclaw.json")
    path, os.environ["PATH"] = os.environ["PATH"], environment_in(shell).variables["PATH"]
    first = run_action(paths="deploy", target="2027.1.1")
    os.environ["PATH"] = path
    shutil.rmtree(shell / ".cache")
    second = run_action(paths="deploy", target="openclaw@2027.1.1")
    assert (first.returncode, first.stdout) == (1, second.stdout)
    assert reported_ids("github", second.stdout) and "Did you mean kitchen?" in second.stdout


def test_at_points_to_the_config(run_action, write_config):
    write_config("a:\n  b:\n    plugins: {entries: {codex-supervisor: {}}}\n", "values.yaml")
    assert [run_action(paths="values.yaml", at=at).returncode for at in ("a.b", "a.c")] == [3, 2]


def test_reports_are_written_even_when_the_step_fails(run_action, write_config):
    write_config(LEGACY_ON)
    run = run_action(sarif_file="out put/report.json", junit_file="-report.xml")
    ids = reported_ids("github", run.stdout)
    assert run.returncode == 3 and ids
    assert reported_ids("sarif", Path("out put/report.json").read_text()) == ids
    assert reported_ids("junit", Path("-report.xml").read_text()) == ids


def test_inputs_stay_text(run_action, write_config):
    names = ["--help", "a b/*.json", "$(touch ran)`touch ran`;\"'\\.json"]
    for name in [*names, "a b/unnamed.json"]:
        write_config(LEGACY_ON, name)
    run = run_action(paths="\r\n\n  ".join(names) + "\n")
    assert {properties["file"] for _, properties, _ in annotations(run.stdout)} == set(names)
    assert not Path("ran").exists()
