"""`upgrade`, with a made-up release whose doctor renames `galley` to `kitchen`."""

import json

import pytest

from tests.support.releases import made_up_release

LEGACY_ON = {"plugins": {"entries": {"codex-supervisor": {"enabled": True}}}}
FORMATS = {
    "openclaw.json": '{\n  // For guests.\n  galley: {\n    seats: 4, // at most\n    doorCode: "${CODE}",\n  },\n  tools: {},\n}\n',  # noqa: E501
    "values.yaml": "openclaw.json:\n  # For guests.\n  galley:\n    seats: 4 # at most\n    doorCode: ${CODE}\n  tools: {}\n",  # noqa: E501
    "openclaw.toml": '[plugins.entries]\n\n# For guests.\n[galley]\nseats = 4 # at most\ndoorCode = "${CODE}"\n',  # noqa: E501
}


@pytest.fixture
def upgrade(doctor, command):
    return lambda *arguments, **options: doctor(
        "upgrade", *arguments, "--target", command, "--json", **options
    )


@pytest.mark.parametrize("name", FORMATS)
def test_comments_follow_and_undo_restores_the_bytes(name, upgrade, doctor, write_config):
    config = write_config(FORMATS[name], name)
    planned = upgrade(config, "--dry-run", env={"CODE": "hunter2"}).json["files"][0]
    assert (planned["status"], config.read_text()) == ("to-change", FORMATS[name])

    run = upgrade(config, env={"CODE": "hunter2"})
    (file,) = run.json["files"]
    assert (run.exit_code, file["status"], file["coverage"]) == (0, "written", "rehearsal")
    assert file["diff"] == planned["diff"]
    lines = config.read_text().splitlines()
    (above,) = (number for number, line in enumerate(lines) if "For guests." in line)
    assert "kitchen" in lines[above + 1] and lines[above + 2].endswith("at most")
    assert "${CODE}" in lines[above + 3] and "wizard" not in config.read_text()
    assert upgrade(config).json["files"][0]["status"] == "unchanged"

    assert doctor("undo", config).exit_code == 0
    assert config.read_text() == FORMATS[name]


def test_our_migration_and_the_releases_are_one_write_across_includes(
    upgrade, doctor, write_config
):
    files = [
        write_config('{$include: "rooms.json", plugins: {$include: "plugins.json"}}'),
        write_config("{\n  galley: { seats: 4 }, // below deck\n}\n", "rooms.json"),
        write_config(LEGACY_ON["plugins"], "plugins.json"),
    ]
    before = [file.read_text() for file in files]
    assert upgrade(files[0]).exit_code == 0
    after = "".join(file.read_text() for file in files)
    assert "kitchen: { seats: 4 }, // below deck" in files[1].read_text()
    assert "supervision" in after and "codex-supervisor" not in after
    assert doctor("undo", files[0]).exit_code == 0
    assert [file.read_text() for file in files] == before


@pytest.mark.parametrize(
    ("config", "exit_code", "check", "words"),
    [
        ({"meta": {"fault": "crash"}}, 2, "target.failed", "the oven is on fire"),
        ({"galley": {"seats": 13}}, 1, "target.rejected", "Unlucky"),
        ({"tols": {"deny": ["exec"]}}, 1, "upgrade.typo", "tols"),
        ({"tols": {"deny": ["exec"]}, "tools": {"deny": ["web"]}}, 1, "upgrade.typo", "tols"),
        ({"tols": {"fs": {"workspaceOnly": True}}}, 1, "upgrade.typo", "tols"),
        ({"meta": {"fault": "widen"}, "tools": {"allow": ["a"]}}, 1, "access.wider", '"exec"'),
    ],
)
def test_nothing_is_written_and_the_cause_is_named(
    config, exit_code, check, words, upgrade, write_config
):
    path = write_config({"galley": {}, **config})
    before = path.read_bytes()
    run = upgrade(path)
    assert run.exit_code == exit_code and words in run.findings(check)[0]["message"]
    assert upgrade(path, "--skip", "access,target,upgrade").exit_code == exit_code
    assert path.read_bytes() == before


def test_wider_access_is_shown_apart_and_needs_the_flag(doctor, command, write_config):
    config = write_config({"meta": {"fault": "widen"}, "tools": {"allow": ["read"]}})
    refused = doctor("upgrade", config, "--target", command).stdout
    assert 'tools.allow gains "exec"' in refused.partition("Changes to access\n")[2]
    assert "--allow-wider-access" in refused
    assert doctor("upgrade", config, "--target", command, "--allow-wider-access").exit_code == 0
    assert json.loads(config.read_text())["tools"]["allow"] == ["read", "exec"]


def test_a_dropped_value_and_one_for_the_database_are_named(upgrade, write_config):
    run = upgrade(write_config({"galley": {"seats": 2, "sink": "steel", "ledger": "/srv/l"}}))
    assert [(f["checkId"], f["path"]) for f in run.findings(severity="warning")] == [
        ("upgrade.state-value", "galley.ledger"),
        ("migration.dropped", "galley.sink"),
    ]
    assert "openclaw doctor --fix" in run.findings("upgrade.state-value")[0]["fixHint"]


def test_targets_run_in_order(upgrade, doctor, command, write_config, tmp_path):
    older = made_up_release(tmp_path / "older", is_old=True)
    config = write_config({"scullery": {"seats": 3}, **LEGACY_ON})
    assert upgrade(config).exit_code == 1
    assert doctor("upgrade", config, "--target", command, "--target", older).exit_code == 2
    assert upgrade(config, "--target", older).exit_code == 0
    value = json.loads(config.read_text())
    assert value["kitchen"] == {"seats": 3}
    assert value["plugins"]["entries"]["codex"]["config"]["supervision"]["enabled"] is True


def test_standard_input_is_upgraded_to_standard_output(upgrade):
    run = upgrade("-", stdin=b'{"galley": {"seats": 4}, "plugins": {"entries": {}}}')
    assert (run.exit_code, run.json["kitchen"]) == (0, {"seats": 4})


def test_a_typo_that_only_repeats_the_right_key_may_go(upgrade, write_config):
    config = write_config({"tols": {"profile": "coding"}, "tools": {"profile": "coding"}})
    assert upgrade(config).exit_code == 0
    assert "tols" not in config.read_text()
