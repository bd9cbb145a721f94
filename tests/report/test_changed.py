"""`--changed`, on which the pre-commit hook rests."""

import pytest

from tests.support.cases import LEGACY_ON

ROOT, MIDDLE, PART = "a/openclaw.json", "a/parts/all.json", "a/parts/plugins.json"


@pytest.fixture
def checked(run_doctor, write_config):
    write_config('{ $include: "./parts/all.json" }', ROOT)
    write_config('{ $include: ["other.json", "plugins.json"] }', MIDDLE)
    write_config("{}", "a/parts/other.json")
    write_config(LEGACY_ON, PART)
    write_config(LEGACY_ON, "b/openclaw.json")

    def check(*changed):
        run = run_doctor("preflight", "--json", "--changed", *changed)
        return run.exit_code, [file["source"] for file in run.json["files"]]

    return check


def test_only_configs_that_changed_are_checked(checked, tmp_path):
    assert checked("b/openclaw.json") == (3, ["b/openclaw.json"])
    assert checked(tmp_path / "b/openclaw.json", ROOT) == (3, [ROOT, "b/openclaw.json"])


@pytest.mark.parametrize("changed", [[PART], [MIDDLE], [PART, MIDDLE, ROOT]])
def test_a_part_is_checked_through_its_config(changed, checked):
    assert checked(*changed) == (3, [ROOT])


@pytest.mark.parametrize("broken", [ROOT, MIDDLE, PART, "a/parts/other.json"])
def test_a_part_is_not_judged_alone_when_its_config_cannot_be_read(broken, checked, tmp_path):
    with (tmp_path / broken).open("a") as file:
        file.write("}")
    assert checked(PART) == (2, [ROOT])


def test_a_cycle_is_reported(checked, write_config):
    write_config('{ $include: "all.json" }', PART)
    assert checked(PART) == (2, [ROOT])


def test_deleting_a_part_is_a_change(checked, tmp_path):
    (tmp_path / PART).unlink()
    assert checked(PART) == (2, [ROOT])


def test_unrelated_files_pass_even_beside_a_broken_config(checked, write_config, run_doctor):
    write_config('{ $include: "plugins.json"', "openclaw.json")
    unrelated = {"package.json": "{}", "list.json": "[1]", "bad.json": "{", "x.toml": "a = 1"}
    paths = [write_config(text, name) for name, text in unrelated.items()]
    assert checked(*paths, "gone.yaml") == checked() == (0, [])
    assert run_doctor("validate", "--changed", *paths).stdout == "No config to check.\n"


@pytest.mark.parametrize("path", ["b", "-", "../openclaw.json"])
def test_a_path_that_would_pass_unchecked_is_refused(path, checked):
    assert checked(path) == (2, [])
