import json
import tarfile

import pytest

from tests.support.cases import LEGACY_ON, copy_fixture, snapshot, with_settings

FUTURE = {
    "type": "object",
    "additionalProperties": False,
    "properties": {"brandNew": {"$ref": "#/$defs/flag"}, "appServer": {}},
    "$defs": {"flag": {"type": "boolean"}},
}


@pytest.fixture(params=["folder", "archive"])
def make_target(request, write_config, tmp_path):
    def make(schema, plugin="codex"):
        write_config({"id": plugin, "configSchema": schema}, "package/openclaw.plugin.json")
        folder = write_config({"version": "2099.1.1"}, "package/package.json").parent
        if request.param == "folder":
            return folder
        with tarfile.open(tmp_path / "plugin.tgz", "w:gz") as archive:
            archive.add(folder, "package")
        return tmp_path / "plugin.tgz"

    return make


@pytest.mark.parametrize(
    ("name", "exit_code"),
    [("retired-codex-keys", 3), ("include-nested", 3), ("misplaced-entry-key", 1)],
)
def test_verdict_and_that_nothing_is_written(name, exit_code, run_doctor, tmp_path):
    config = copy_fixture(name, tmp_path)
    before = snapshot(tmp_path)
    assert run_doctor("preflight", config).exit_code == exit_code
    assert snapshot(tmp_path, backups=True) == before

    run_doctor("--fix", "--no-probes", "--config", config)
    assert run_doctor("preflight", config).exit_code == (0 if exit_code == 3 else 1)


def test_the_worst_file_decides(run_doctor, write_config):
    texts = ["{}", LEGACY_ON, json.dumps(with_settings({"extra": 1}))]
    paths = [write_config(text, f"{n}/openclaw.json") for n, text in enumerate(texts)]
    assert [run_doctor("preflight", *paths[:count]).exit_code for count in (1, 2, 3)] == [0, 3, 1]


def test_findings_after_the_repair_point_at_the_lines_on_disk(run_doctor, write_config):
    config = write_config(
        '{ plugins: { entries: {\n"codex-supervisor": {\n'
        "config: { endpoints: [\n{},\n{ cwd: 1 }] } },\n"
        "} },\nx: '${UNSET}' }"
    )
    run = run_doctor("preflight", config, "--json")
    assert [(f["line"], f["column"]) for f in run.findings("settings.invalid")] == [(5, 3)]
    assert [f["line"] for f in run.findings("values.unset-variable")] == [7]


def test_changes_in_access_endpoints_and_homes_are_shown(run_doctor, write_config):
    server = {"homeScope": "user", "sandbox": "read-only", "remoteWorkspaceRoot": ""}
    config = with_settings({"appServer": server}, tools={"deny": ["codex-supervisor"]})
    config["plugins"]["entries"]["codex-supervisor"] = {"enabled": True}
    changes = run_doctor("preflight", write_config(config), "--json").json["files"][0]["changes"]
    rows = {row.pop("subject"): [text.split(" (/")[0] for text in row.values()] for row in changes}
    assert rows == {
        "agent tools": ["on", "off", "on"],
        "endpoints": ["local (the running daemon)", "none", "local (stdio)"],
        "home of ordinary chats": ["agent", "agent", "user"],
        "sandbox": ["danger-full-access", "danger-full-access", "read-only"],
        "tools.deny": ["denies the tools", "no effect", "denies the tools"],
    }


def test_the_targets_own_schema_decides(make_target, run_doctor, write_config):
    def verdict(config, *flags):
        return run_doctor("preflight", write_config(config), *flags, "--json")

    target = ("--target", make_target(FUTURE))
    assert verdict(with_settings({"brandNew": True})).exit_code == 1
    assert (
        verdict(with_settings({"brandNew": True}), *target).json["files"][0]["target"] == "2099.1.1"
    )
    assert verdict(with_settings({"brandNew": True}), *target).exit_code == 0
    assert verdict(with_settings({"brandNew": 1}), *target).ids() == ["settings.invalid"]
    assert "settings.unknown-key" in verdict(LEGACY_ON, *target).ids()


@pytest.mark.parametrize(
    ("schema", "plugin"),
    [(FUTURE, "slack"), (None, "codex"), ({"type": 1}, "codex"), ({"$ref": "#/gone"}, "codex")],
)
def test_an_unusable_target_is_refused(schema, plugin, make_target, run_doctor, write_config):
    target = make_target(schema, plugin)
    run = run_doctor("preflight", write_config(with_settings({})), "--target", target, "--json")
    assert (run.exit_code, run.ids()) == (2, ["usage.target"])
