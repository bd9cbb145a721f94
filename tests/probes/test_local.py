"""The probes that look at this machine's programs and files."""

import os
import shutil
from pathlib import Path

import pytest

from doctor.config.environment import Environment
from doctor.probes.native import find_native
from doctor.probes.pinned_codex import check_pinned_codex
from doctor.runtime.app_server.launch import managed_binary
from tests.support.cases import FIXTURES, copy_fixture, snapshot, with_settings
from tests.support.codex import is_running
from tests.support.machine import write_script

CASES = FIXTURES / "probes"


def test_the_native_codex_states_its_version_and_makes_no_home(machine, probe):
    path = machine.add_codex()
    line, _ = probe("codex")
    assert line["status"] == "ok"
    assert line["summary"].startswith("0.") and line["summary"].endswith(f" at {path}")
    assert not machine.codex_home.exists()


def test_neither_our_own_binary_nor_one_in_the_working_folder_is_native(machine, probe):
    (machine.bin / "codex").symlink_to(managed_binary())
    write_script(Path("codex"), "echo codex-cli 0.160.0")
    path = os.pathsep.join(map(str, [".", "", managed_binary().parent, machine.bin]))
    assert probe("codex", env={"PATH": path})[1].ids() == ["codex.missing"]


@pytest.mark.parametrize("app", ["ChatGPT.app", "Codex.app", "Codex Beta.app"])
@pytest.mark.parametrize(
    "name", ["codex", "codex-cli/bin/codex", "codex-cli/CodexCLI.app/Contents/MacOS/codex"]
)
def test_the_apps_count_on_macos_only(machine, app, name):
    path = write_script(machine.home / "Applications" / app / "Contents/Resources" / name, "")
    assert find_native(Environment.current(), "darwin") == path
    assert find_native(Environment.current(), "linux") is None


@pytest.mark.parametrize(
    ("script", "check_id", "words"),
    [
        ("echo codex-cli 0.130.0", "codex.too-old", "0.130.0"),
        ("echo 'Missing optional dependency' >&2; exit 1", "codex.not-working", "Missing optional"),
        ("true", "codex.not-working", "printed nothing"),
    ],
)
def test_a_faulty_codex_is_a_warning(machine, probe, script, check_id, words):
    machine.add_command("codex", script)
    _, run = probe("codex")
    assert words in run.findings(check_id, "warning")[0]["message"]
    assert run.exit_code == 0


def test_a_codex_that_hangs_is_ended_at_the_deadline(machine, probe):
    machine.add_command("codex", 'echo $$ > "$HOME/pid"; exec sleep 600')
    _, run = probe("codex", "--timeout", 1000)
    assert "No answer within 1 s" in run.findings("codex.not-working")[0]["message"]
    os.environ["PATH"] = os.defpath
    assert not is_running(int((machine.home / "pid").read_text()))


@pytest.mark.parametrize(("name", "words"), [("typo", "does not exist"), ("file", "not a folder")])
def test_a_codex_home_that_cannot_be_used_is_blamed_on_the_variable(probe, name, words):
    Path("file").touch()
    (finding,) = probe("home", env={"CODEX_HOME": name})[1].findings("home.unusable", "error")
    assert words in finding["message"]
    assert "CODEX_HOME" in finding["fixHint"]


def test_a_missing_extra_home_is_named_by_its_setting(machine, probe):
    machine.configure(with_settings({"sessionCatalog": {"homes": ["~/bin", {"path": "~/gone"}]}}))
    (finding,) = probe("home")[1].findings()
    assert finding["path"].endswith("sessionCatalog.homes.1.path")


def test_a_home_inherited_from_an_agent_is_reported_once_on_the_homes_line(probe, tmp_path):
    config = copy_fixture("homescope-inherited-home", tmp_path / "case")
    home = config.parent / "agents/main/agent/codex-home"
    line, run = probe("home", "--fix", "--config", config, env={"CODEX_HOME": home})
    assert (line["status"], run.ids()) == ("warning", ["home.agent-as-user"])
    assert run.json["files"][0]["written"]
    assert 'homeScope: "user"' in config.read_text()


@pytest.mark.parametrize(
    ("name", "line", "hint"),
    [("toml-duplicate-table", 4, "only once"), ("toml-windows-path", 1, "single quotes")],
)
def test_the_config_migrates_and_a_broken_toml_is_named_by_line_and_left_alone(
    machine, run_doctor, tmp_path, name, line, hint
):
    case = shutil.copytree(CASES / name, tmp_path / name)
    home = case / "codex-home"
    run = run_doctor(
        "--fix", "--config", case / "openclaw.json", "--json", env={"CODEX_HOME": home}
    )
    (finding,) = run.findings(severity="error")
    assert (finding["source"], finding["line"]) == (str(home / "config.toml"), line)
    assert hint in finding["fixHint"]
    assert (run.exit_code, run.json["files"][0]["written"]) == (1, True)
    assert snapshot(home) == snapshot(CASES / name / "codex-home")


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (b"", []),
        (b"\xef\xbb\xbfa = 1\r\n", []),
        (b"a = { b = 1,\n  c = 2, }\n", []),
        (b"\xef\xbb\xbfa = 1\r\n" + b"#\r\n" * 9 + b"b = \r\nc = 1\r\n", [11]),
        (b"[t]\na = 1\na = 2\nb = 1\nc = 1\n", [3]),
        (b"[t]\n[u]\n[t]\na = 1\nb = 1\n[v]\n", [3]),
        ("# a\u2028b\x85c\na = 1\nb = ?\nc = 1\n".encode(), [3]),
        ("a = 1\nb = \u201cx\u201d\n".encode(), [2]),
        (b'a = 1\nb = "open', [2]),
        ("a = 1\n".encode("utf-16"), [1]),
        (b"a = " + b"[" * 5000, [1]),
    ],
)
def test_config_toml_as_people_save_it(machine, probe, content, lines):
    machine.codex_home.mkdir()
    (machine.codex_home / "config.toml").write_bytes(content)
    # With the plugin off no Codex is started, which on these settings would call home.
    machine.configure({"plugins": {"enabled": False}})
    assert [finding["line"] for finding in probe("codex-config")[1].findings()] == lines


def test_an_agents_broken_toml_is_found_and_its_secret_is_not_shown(machine, run_doctor):
    home = machine.state / "agents/main/agent/codex-home"
    home.mkdir(parents=True)
    (home / "config.toml").write_text('bearer = "hunter2" oops\n')
    run = run_doctor("--only", "codex-config")
    assert f"{home}/config.toml:1:" in run.stdout
    assert "hunter2" not in run.output


@pytest.mark.parametrize(
    ("host", "plugin", "ids"),
    [
        ("2026.9.5", {}, []),
        ("2026.9.5-1", {}, []),
        ("2026.10.1", {}, ["package.behind-host"]),
        ("2026.7.2-beta.3", {}, ["package.host-too-old"]),
        ("2026.9.5", {"codex": None}, ["package.codex-missing"]),
        ("2026.9.5", {"codex": "0.130.0"}, ["package.codex-mismatch"]),
        ("2026.9.5", {"binary": "0.130.0"}, ["package.codex-mismatch"]),
        ("2026.9.5", None, ["package.not-installed"]),
    ],
)
def test_the_plugin_is_held_against_its_host_and_its_pin(machine, probe, host, plugin, ids):
    machine.configure(with_settings({}))
    machine.add_openclaw(host)
    if plugin is not None:
        machine.add_plugin(**plugin)
    assert probe("package")[1].ids() == ids


def test_the_project_that_an_update_left_behind_is_passed_over(machine, probe):
    machine.add_plugin("2026.9.5", project="b")
    for project in "ac":
        os.utime(machine.add_plugin("2026.7.2", project=project), (0, 0))
    assert probe("package")[0]["summary"] == "@openclaw/codex 2026.9.5"


def test_a_stale_hoisted_codex_is_shown_with_its_path(machine, probe, run_doctor):
    root = CASES / "package-stale-hoisted/root"
    machine.configure({"plugins": {"load": {"paths": [str(root / "extensions/codex")]}}})
    for run in (probe("package")[1], run_doctor("bundle", "verify", root / "extensions/codex")):
        assert run.exit_code == 1
        assert f"0.144.3, but resolves to 0.130.0 at {root}/node_modules/@openai" in run.output


def test_the_platform_package_needed_and_the_one_found_are_named():
    plugin = CASES / "package-wrong-platform/plugin"
    (finding,) = check_pinned_codex(plugin, "linux-x64")
    assert "@openai/codex-linux-x64, and only @openai/codex-win32-arm64" in finding.message
    assert check_pinned_codex(plugin, "win32-arm64") == []


@pytest.mark.parametrize("name", ["package-stale-hoisted", "package-wrong-platform"])
def test_a_broken_package_does_not_keep_a_config_from_migrating(run_doctor, tmp_path, name):
    case = shutil.copytree(CASES / name, tmp_path / name)
    run = run_doctor("migrate", case / "openclaw.json", "--json")
    assert (run.exit_code, run.json["files"][0]["written"]) == (0, True)
