"""Old model names, providers and runtimes: found by `validate`, repaired by `--fix` and the hook.

tests/interop/test_models.py holds the expected results to real OpenClaw.
"""

import json
import random
import shutil
from pathlib import Path

import pytest

from doctor.bundle.patch import patch
from doctor.checks.suite import check_file
from doctor.config.environment import Environment
from doctor.config.load import load_source
from doctor.documents.source import SourceFile
from doctor.findings import Refusal
from doctor.migrate.engine import make_plan
from doctor.migrate.releases.table import all_migrations
from tests.documents.test_format_properties import notes
from tests.editing.test_difference import FORMATS
from tests.support.cases import FIXTURES, recorded, snapshot
from tests.support.hook import applied, patched
from tests.support.model_configs import any_model_config

OLD, NEW = "openai-codex/gpt-5.5", "openai/gpt-5.5"
FOLDERS = sorted((FIXTURES / "repair").iterdir())


@pytest.fixture
def fix(run_doctor):
    return lambda path, **env: run_doctor(
        "--fix", "--no-probes", "--config", path, "--json", env=env
    )


@pytest.fixture
def ask_hook(run_doctor, write_config):
    def ask(saved, migrated):
        request = json.dumps({"version": 1, "copies": True, "config": migrated}).encode()
        env = {"OPENCLAW_CONFIG_PATH": write_config(saved, "saved/openclaw.json")}
        return run_doctor("bundle", "hook", stdin=request, env=env)

    return ask


@recorded("models")
def test_each_case_is_found_and_repaired(case, run_doctor, write_config, fix, ask_hook):
    path, repaired = write_config(case["input"]), case.get("repaired", case["input"])
    assert sorted(set(run_doctor("validate", path, "--json").ids())) == case["found"]

    run = fix(path)

    assert json.loads(path.read_bytes()) == repaired
    assert sorted({*run.ids("warning"), *run.ids("error")}) == case.get("reported", case["found"])
    assert applied(case["input"], ask_hook(case["input"], case["input"])) == repaired


@recorded("upgrade")
def test_no_codex_fault_that_openclaw_names_is_called_ready(case, run_doctor, write_config):
    run = run_doctor("preflight", write_config(case["input"]), "--json")
    if case["kind"] == "codex":
        assert run.exit_code == (1 if case["stillRejectedAt"] else 3)
    elif case["kind"] == "route":
        assert run.ids("warning")
        assert not run.json["files"][0].get("diff")
    elif case["kind"] == "valid":
        assert (run.exit_code, run.ids()) == (0, [])


@pytest.mark.parametrize("fixture", FOLDERS, ids=lambda folder: folder.name)
def test_repair_matches_byte_for_byte_settles_and_can_be_undone(fixture, fix, run_doctor, tmp_path):
    folder = shutil.copytree(fixture / "before", tmp_path / "state")
    (config,) = folder.glob("openclaw.*")

    run = fix(config)

    assert (run.exit_code, snapshot(folder)) == (0, snapshot(fixture / "after"))
    assert ("migration.include-unused" in run.ids()) == ("includes" in fixture.name)
    assert fix(config).json["files"][0]["status"] == "unchanged"
    run_doctor("undo", config)
    assert snapshot(folder) == snapshot(fixture / "before")


@pytest.mark.parametrize(
    ("defaults", "value"),
    [({"model": "${CHOICE}"}, OLD), ({"model": NEW, "agentRuntime": {"id": "${CHOICE}"}}, "pi")],
)
def test_what_a_variable_names_is_reported_and_left(defaults, value, fix, write_config):
    run = fix(write_config({"agents": {"defaults": defaults}}), CHOICE=value)
    assert (run.exit_code, run.json["files"][0]["status"]) == (1, "unchanged")
    assert "gpt-5.5" not in run.output


def test_the_hook_restores_a_runtime_that_openclaw_has_dropped(ask_hook):
    saved = {"agents": {"list": [{"id": "ops", "model": NEW, "agentRuntime": {"id": "pi"}}]}}
    migrated = {"agents": {"entries": {"ops": {"model": NEW}}}}

    repaired = applied(migrated, ask_hook(saved, migrated))

    pins = {NEW: {"agentRuntime": {"id": "openclaw"}}}
    assert repaired == {"agents": {"entries": {"ops": {"model": NEW, "models": pins}}}}
    assert ask_hook(saved, repaired).json["edits"] == []


@pytest.mark.parametrize("form", FORMATS)
def test_any_repair_keeps_comments_settles_and_is_the_same_in_the_hook(form):
    name, at, write, _ = FORMATS[form]
    for seed in range(15):
        rng = random.Random(f"{form}{seed}")
        malformed = seed % 3 == 0
        text = write(rng, any_model_config(rng, malformed))
        loaded = load_source(SourceFile(Path(name), text), Environment({}, Path("/nowhere")), at)

        try:
            revision = make_plan(loaded, all_migrations()).revision
        except Refusal as refusal:
            assert (malformed, refusal.finding.code.id) == (True, "migration.bad-destination")
            continue

        before, after = loaded.configs[0].root, revision.after.configs[0].root
        assert notes(revision.after.source.text) >= notes(text)
        assert patched(before.written, patch(before, revision.values[0])) == after.written
        assert not make_plan(revision.after, all_migrations()).revision.steps
        assert "settings.outdated" not in {each.code.id for each in check_file(revision.after)}
