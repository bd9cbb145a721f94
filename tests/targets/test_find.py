import json
import os
import shutil
import stat
import sys
from dataclasses import replace

import pytest

from doctor.targets.find import PluginPackage, find_installed, find_target
from doctor.targets.judge import judge
from doctor.targets.problems import TargetError
from doctor.targets.record import dump_record
from doctor.targets.recording import record_release
from tests.support.releases import FIXTURES, environment_in, made_up_release, noting

RECORDED = FIXTURES / "targets/record-1.json"


def with_path(user, folder):
    path = os.pathsep.join([str(folder), user.variables["PATH"]])
    return replace(user, variables={**user.variables, "PATH": path})


def test_a_command_a_package_a_prefix_and_a_wrapper_lead_to_one_release(command, user, tmp_path):
    modules = command.parents[1]
    wrapper = tmp_path / "claw"
    wrapper.write_text(f'#!/bin/sh\nexec node "{modules}/openclaw/openclaw.mjs" "$@"\n')
    for name in (command, modules / "openclaw", modules.parent, wrapper):
        release = find_target(str(name), user)
        assert (release.package, release.codex.version) == (modules / "openclaw", "2027.1.1")


def test_a_folder_called_openclaw_does_not_hide_the_command(command, tmp_path):
    (tmp_path / "openclaw").mkdir()
    user = with_path(environment_in(tmp_path), command.parent)
    assert find_target("openclaw", user).version == "2027.1.1"


def test_a_plugins_folder_or_manifest_stays_what_it_was(user):
    folder = FIXTURES / "targets/codex"
    for name in (folder, folder / "openclaw.plugin.json"):
        assert find_target(str(name), user) == PluginPackage(folder)


@pytest.mark.parametrize("name", ["nowhere", "openclaw@", "openclaw@^1", "openclaw@../x"])
def test_a_name_that_is_no_target_is_refused(name, user):
    with pytest.raises(TargetError) as error:
        find_target(name, user)
    assert error.value.finding.code.id == "usage.target"


def test_the_installed_release_is_recorded_again_only_when_its_plugins_change(command, tmp_path):
    user = with_path(environment_in(tmp_path), command.parent)
    steps = []
    for _ in range(2):
        record = record_release(find_installed(user), user, noting(steps))
    assert (len(steps), record.codex_version) == (1, None)

    shutil.copytree(FIXTURES / "targets/codex", user.state_dir / "extensions/codex")
    record = record_release(find_installed(user), user, noting(steps))
    assert (len(steps), record.codex_version) == (2, "2027.1.1")
    assert stat.S_IMODE((tmp_path / ".cache/codex-doctor").stat().st_mode) == 0o700


def test_a_release_that_npm_lacks_leaves_nothing_in_the_cache(tmp_path):
    user = environment_in(tmp_path, npm_config_offline="true")
    with pytest.raises(TargetError, match=r"could not fetch openclaw@1\.2\.3 \(ENOTCACHED\)"):
        find_target("openclaw@1.2.3", user)
    assert list(tmp_path.glob(".cache/codex-doctor/*/npm/*")) == []


def test_a_release_is_a_target_without_its_plugin_and_npm_is_not_asked_again(tmp_path):
    command, steps = made_up_release(tmp_path / "prefix"), []
    shutil.rmtree(command.parents[1] / "@openclaw")
    user = environment_in(tmp_path, npm_config_offline="true")
    for _ in range(2):
        assert find_target(str(command), user, noting(steps)).codex is None
    assert steps == ["Fetching @openclaw/codex@2027.1.1"]


def test_a_record_has_no_prose_and_survives_a_formatter(record, user, tmp_path):
    text = dump_record(record)
    assert "Prose" not in text
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "t.json").write_text(json.dumps(json.loads(text), indent=2), encoding)
        assert find_target(str(tmp_path / "t.json"), user) == record


def test_a_record_of_the_first_format_opens_without_node(tmp_path):
    user = replace(environment_in(tmp_path), variables={"PATH": sys.prefix})
    record = find_target(str(RECORDED), user)
    assert [each.path for each in judge({"kitchn": {}}, record)] == [("kitchn",)]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format":1', '"format":2', "format"),
        ('"bright"', '"blinding"', "changed"),
        ('"schema"', "", "not valid JSON"),
        ('"kind"', '"sort"', "not a recorded target"),
    ],
)
def test_a_damaged_or_newer_record_is_refused(old, new, cause, user, tmp_path):
    (tmp_path / "t.json").write_text(RECORDED.read_text().replace(old, new))
    with pytest.raises(TargetError, match=cause):
        find_target(str(tmp_path / "t.json"), user)
