"""A release is added as data alone, and the engine's rules hold for any step."""

import json
import shutil
from pathlib import Path

import pyjson5
import pytest

from doctor import api
from doctor.config.environment import Environment
from doctor.config.load import load_source
from doctor.documents.source import SourceFile
from doctor.editing.edits import Put, Remove
from doctor.findings import Refusal
from doctor.migrate.engine import make_plan
from doctor.migrate.migration import Migration
from doctor.migrate.releases import table
from doctor.migrate.steps import MapValue, Move, Rename
from tests.support import made_up_release
from tests.support.cases import FIXTURES, with_settings
from tests.support.hook import applied

RELEASE = FIXTURES / "made-up-release"
EACH_FORMAT = pytest.mark.parametrize("name", ["openclaw.json", "openclaw.yaml", "openclaw.toml"])


@pytest.fixture
def release(monkeypatch, tmp_path, shell):
    monkeypatch.setattr(table, "REPAIRS", (*table.REPAIRS, *made_up_release.MIGRATIONS))
    return shutil.copytree(RELEASE / "before", tmp_path / "state")


@EACH_FORMAT
def test_the_command_makes_a_whole_release_in_one_write(name, release, run_doctor):
    path = release / name
    assert run_doctor("preflight", path).exit_code == 3

    run = run_doctor("--fix", "--no-probes", "--config", path, "--json")

    assert (run.exit_code, path.read_text()) == (0, (RELEASE / "after" / name).read_text())
    assert run.json["files"][0]["diff"].count("\n+++ ") == 1
    assert run_doctor("validate", path, "--json").ids() == []
    run_doctor("undo", path)
    assert path.read_text() == (RELEASE / "before" / name).read_text()


@EACH_FORMAT
def test_the_api_makes_it_and_points_at_the_lines_as_they_were(name, release):
    lines = (release / name).read_text().splitlines()
    assert len(api.validate(release / name).findings) == 5

    report = api.migrate(release / name, fix=True)

    assert (release / name).read_text() == (RELEASE / "after" / name).read_text()
    (second_rename,) = (each for each in report.findings if each.message.endswith("exec.wait."))
    assert "waitSec" in lines[second_rename.line - 1]


@pytest.mark.parametrize("can_copy", [True, False])
def test_the_hook_moves_a_value_without_repeating_it(can_copy, release, run_doctor):
    before, after = (
        pyjson5.loads((RELEASE / each / "openclaw.json").read_text())
        for each in ("before", "after")
    )
    request = json.dumps({"version": 1, "config": before, **({"copies": True} if can_copy else {})})

    reply = run_doctor("bundle", "hook", stdin=request.encode())

    assert "made-up-secret" not in reply.output
    if can_copy:
        assert (applied(before, reply), reply.ids()) == (after, [])
    else:
        # The plugin of the first release: what needs no copy is still repaired.
        expected = before | {"agents": before["agents"] | {"defaults": after["agents"]["defaults"]}}
        assert (applied(before, reply), reply.ids()) == (expected, ["bundle.hook"])


def run(config, *steps):
    source = SourceFile(Path("openclaw.json"), json.dumps(config, indent=2))
    loaded = load_source(source, Environment({}, Path("/nowhere")))
    revision, notes = make_plan(loaded, [Migration("test", "2099.1.0", steps)])
    warnings = [(note.code.id, note.location.path) for note in notes if note.severity != "info"]
    return revision.after.configs[0].root.written, warnings


@pytest.mark.parametrize("explicit", [False, None, 0, "", []])
def test_a_value_at_the_destination_wins(explicit):
    result = run({"old": True, "new": explicit}, Rename("old", "new"))
    assert result == ({"new": explicit}, [("migration.overridden", "old")])


def test_objects_are_merged_key_by_key():
    result = run({"old": {"a": 1, "b": 2}, "new": {"a": 3}}, Rename("old", "new"))
    assert result == ({"new": {"a": 3, "b": 2}}, [("migration.overridden", "old.a")])


def test_a_scalar_in_the_way_is_not_overwritten():
    with pytest.raises(Refusal, match="new is not an object"):
        run({"old": 1, "new": False}, Move("", "old", "new.inner"))


def test_what_a_step_drops_without_a_word_is_named():
    def careless(config):
        yield Put(("kept",), config.root / "old" / "a")
        yield Remove(config.root / "old")

    result = run({"old": {"a": 1, "b": {"c": 2}}}, careless)
    assert result == ({"kept": 1}, [("migration.dropped", "old.b")])


@pytest.mark.parametrize(
    ("supervision", "key"), [({}, "enabled"), ({"enabled": True}, "allowWriteControls")]
)
def test_no_step_can_grant_supervision(supervision, key):
    config = with_settings({"supervision": {**supervision, "old": True}})
    with pytest.raises(Refusal) as refusal:
        run(config, Rename("<codex>.supervision.old", key))
    assert refusal.value.finding.code.id == "migration.would-widen"


@pytest.mark.parametrize(
    "step",
    [
        MapValue("tools.exec.mode", {"allowlist": "full"}),
        Rename("tools.deny", "alsoAllow"),
        lambda config: [Remove(config.root / "plugins" / "allow")],
    ],
)
def test_no_step_can_loosen_a_policy_or_a_list(step):
    tools = {"exec": {"mode": "allowlist"}, "deny": ["browser"]}
    with pytest.raises(Refusal) as refusal:
        run({"tools": tools, "plugins": {"allow": ["slack"]}}, step)
    assert refusal.value.finding.code.id == "migration.would-widen"


def test_a_policy_that_only_moves_is_not_refused():
    result = run({"tools": {"denied": ["browser"]}}, Rename("tools.denied", "deny"))
    assert result == ({"tools": {"deny": ["browser"]}}, [])


def test_migrations_are_in_the_order_of_their_releases():
    migrations = table.all_migrations()
    releases = [tuple(map(int, each.release.split("."))) for each in migrations]
    assert releases == sorted(releases)
    assert len({each.id for each in migrations}) == len(migrations)
