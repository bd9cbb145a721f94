"""Each folder of fixtures/migrate is a test. The named ones also have something to report."""

import pytest

from tests.support.cases import FIXTURES, copy_fixture, snapshot

NAMES = sorted(folder.name for folder in (FIXTURES / "migrate").iterdir())


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def migrate(run_doctor, folder):
    return lambda name, **env: run_doctor("migrate", copy_fixture(name, folder), "--json", env=env)


@pytest.mark.parametrize("name", NAMES)
def test_migration_matches_byte_for_byte_settles_and_can_be_undone(name, run_doctor, folder):
    config = copy_fixture(name, folder)
    before = snapshot(folder)

    assert run_doctor("migrate", config, "--dry-run", "--json").json["files"][0]["diff"]
    assert snapshot(folder, backups=True) == before

    assert run_doctor("migrate", config, "--json").json["files"][0]["written"]
    assert snapshot(folder) == snapshot(FIXTURES / "migrate" / name / "after")

    written, inode = snapshot(folder, backups=True), config.stat().st_ino
    assert run_doctor("migrate", config, "--json").json["files"][0]["status"] == "unchanged"
    assert (snapshot(folder, backups=True), config.stat().st_ino) == (written, inode)

    assert run_doctor("undo", config).exit_code == 0
    assert snapshot(folder, backups=True) == before


@pytest.mark.parametrize(
    ("name", "check_id", "exit_code"),
    [
        ("allow-omits-codex", "plugin.blocked", 0),
        ("allow-omits-codex", "migration.not-allowed", 0),
        ("codex-disabled-but-used", "plugin.runtime-off", 0),
        ("homes-wrong-transport", "connection.catalog-homes-need-stdio", 1),
        ("include-root-array", "migration.overridden", 0),
        ("include-siblings", "migration.include-unused", 0),
        ("misplaced-entry-key", "settings.misplaced-key", 1),
        ("tabs-and-single-quotes", "migration.dropped", 0),
    ],
)
def test_the_report_names_what_needs_attention(migrate, name, check_id, exit_code):
    run = migrate(name)
    assert check_id in run.ids()
    assert run.exit_code == exit_code


def test_retired_keys_are_reported_by_full_path_and_left_for_fix(migrate):
    assert [
        each["path"] for each in migrate("retired-codex-keys").findings("settings.retired-key")
    ] == [
        "plugins.entries.codex.config.codexDynamicToolsProfile",
        "plugins.entries.codex.config.appServer.turnCompletionIdleTimeoutMs",
    ]


def test_a_substituted_value_appears_nowhere_and_an_unset_one_only_warns(migrate, folder):
    run = migrate("env-references", DEMO_SET="made-up-marker")
    assert run.exit_code == 0
    assert ["DEMO_UNSET" in each["message"] for each in run.findings("values.unset-variable")] == [
        True
    ]
    assert "made-up-marker" not in run.output + str(snapshot(folder, backups=True))


def test_a_codex_home_inherited_from_an_agent_is_blamed_on_the_variable(migrate, folder):
    run = migrate("homescope-inherited-home", CODEX_HOME=folder / "agents/main/agent/codex-home")
    assert "CODEX_HOME" in run.findings("home.agent-as-user", "warning")[0]["message"]


def test_the_report_shows_both_homes(run_doctor, folder, shell):
    output = run_doctor("migrate", copy_fixture("homescope-omitted", folder)).stdout
    assert f"supervision     home user ({shell}/.codex)" in output
    assert f"ordinary chats  home agent ({shell}/.openclaw/agents/main/agent/codex-home)" in output


def test_only_the_included_file_is_backed_up(migrate, folder):
    migrate("include-section")
    assert [path.name for path in folder.glob(".codex-doctor/*/*/[0-9]*")] == ["1-plugins.json5"]


@pytest.mark.parametrize("switch", ["OPENCLAW_NIX_MODE", "OPENCLAW_CONFIG_READONLY", None])
def test_a_managed_config_gets_the_diff_and_no_write(switch, run_doctor, folder):
    config = copy_fixture("managed-readonly", folder)
    config.chmod(0o644 if switch else 0o444)
    before = snapshot(folder)

    run = run_doctor("migrate", config, env={switch: 1} if switch else {})

    assert run.exit_code == 1
    assert "write.read-only" in run.stdout
    assert "+      codex: {" in run.stdout
    assert snapshot(folder, backups=True) == before
    assert [path.name for path in folder.iterdir()] == ["openclaw.json"]
