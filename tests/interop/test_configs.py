"""What real OpenClaw and its real plugin package make of our work."""

import json
import subprocess

import pytest

from doctor.config.environment import Environment
from doctor.config.load import load_file
from doctor.config.schemas import shipped
from doctor.documents.writing.lock import locked
from doctor.packages.plugin_schema import load_target
from tests.support.cases import FIXTURES, copy_fixture, recorded, with_settings
from tests.support.openclaw import PACKAGE, OpenClaw
from tests.support.schema_rules import rules

pytestmark = pytest.mark.interop

TARBALL = PACKAGE / "openclaw-codex-2026.9.5.tgz"
PLUGIN = PACKAGE / "warm/node_modules/@openclaw/codex"


@pytest.fixture(scope="module")
def openclaw(tmp_path_factory):
    """With the plugin installed, so that its settings are validated too."""
    installation = OpenClaw(tmp_path_factory.mktemp("openclaw"))
    installation.install_plugin()
    return installation


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("commented", ["migrate"]),
        ("bom-crlf", ["migrate"]),
        ("include-section", ["migrate"]),
        ("include-siblings", ["migrate"]),
        ("include-root-array", ["migrate"]),
        ("retired-codex-keys", ["--fix", "--no-probes", "--config"]),
    ],
)
def test_openclaw_accepts_the_result_with_no_word_of_the_old_plugin(
    name, command, openclaw, run_doctor
):
    config = copy_fixture(name, openclaw.config.parent)
    if name == "commented":
        assert "codex-supervisor" in openclaw.run("config", "validate", "--json").stdout

    run_doctor(*command, config)
    verdict = openclaw.run("config", "validate", "--json")

    assert (verdict.returncode, json.loads(verdict.stdout)["valid"]) == (0, True), verdict.stdout
    assert "codex-supervisor" not in verdict.stdout + verdict.stderr


@pytest.mark.parametrize("name", sorted(each.name for each in (FIXTURES / "repair").iterdir()))
def test_after_a_repair_openclaw_rejects_nothing_that_concerns_codex(name, openclaw):
    (path,) = (FIXTURES / "repair" / name / "after").glob("openclaw.*")
    repaired = load_file(path, Environment({}, path.parent)).configs[0].root.written
    openclaw.config.write_text(json.dumps(repaired))

    verdict = json.loads(openclaw.run("config", "validate", "--json").stdout)

    others = {"meta", "gateway.nodes", "tools.exec"} if name == "team-config" else set()
    assert {issue["path"] for issue in verdict.get("issues", [])} == others
    assert verdict["valid"] == (not others)


def test_openclaw_waits_for_our_lock(openclaw):
    openclaw.config.write_text("{}")
    command = openclaw.command("config", "set", "gateway.port", "19999")
    with locked([openclaw.config]):
        attempt = subprocess.run(command, env=openclaw.variables, capture_output=True, text=True)
    assert attempt.returncode != 0 and "lock" in attempt.stdout + attempt.stderr
    assert openclaw.config.read_text() == "{}"


@pytest.mark.parametrize("target", [TARBALL, PLUGIN], ids=["tarball", "folder"])
def test_preflight_against_the_real_package(target, run_doctor, write_config, tmp_path):
    def verdict(config):
        return run_doctor("preflight", config, "--target", target, "--json")

    legacy = verdict(copy_fixture("retired-codex-keys", tmp_path / "legacy"))
    assert (legacy.exit_code, legacy.json["files"][0]["target"]) == (3, "2026.9.5")
    assert verdict(write_config(with_settings({"supervision": {"enabled": True}}))).exit_code == 0
    assert verdict(write_config(with_settings({"computerUse": {"enabled": 1}}))).exit_code == 1


@recorded("validation")
def test_our_schema_and_the_real_one_agree(case):
    for schema in (shipped("codex-settings"), load_target(PLUGIN).schema):
        assert (not schema.violations(case["config"])) == case["schemaValid"]


def test_our_schema_has_the_rules_of_the_plugins_key_by_key():
    ours, theirs = shipped("codex-settings"), load_target(PLUGIN).schema
    assert rules(ours.definition) == rules(theirs.definition)


def test_our_schema_has_the_rules_of_a_plugin_entry_key_by_key(openclaw):
    whole = json.loads(openclaw.run("config", "schema").stdout)
    theirs = whole["properties"]["plugins"]["properties"]["entries"]["properties"]["codex"]
    assert rules(shipped("codex-entry").definition) == rules(theirs)
