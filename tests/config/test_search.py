"""A search never passes over what may be a config and could not be read."""

import json
import os
import socket
from pathlib import Path

import pytest

from doctor.documents.problems import MAX_FILE_BYTES

VALUES = "config:\n  plugins:\n    entries:\n      codex-supervisor: {enabled: true}\n"


def make_socket(path):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(path))


SPECIAL = {
    "pipe": os.mkfifo,
    "socket": make_socket,
    "device": lambda path: path.symlink_to(os.devnull),
    "dead link": lambda path: path.symlink_to("gone"),
    "link to itself": lambda path: path.symlink_to(path.name),
}


@pytest.fixture
def problems(run_doctor, write_config):
    """The errors of a search and of `--changed`, which must agree, beside a healthy config."""
    write_config("{}", "deploy/healthy.openclaw.json")

    def problems(path):
        searched = run_doctor("preflight", "--json", "deploy")
        changed = run_doctor("preflight", "--json", "--changed", path)
        assert (searched.exit_code, changed.exit_code) == (2, 2)
        assert "ready" in [file["status"] for file in searched.json["files"]]
        assert searched.ids("error") == changed.ids("error")
        return searched.ids("error")

    return problems


@pytest.mark.parametrize("name", ["values.yaml", "values.toml", "settings.json"])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
def test_a_config_in_a_wide_encoding_is_an_error(problems, write_config, name, encoding):
    assert problems(write_config(VALUES.encode(encoding), f"deploy/{name}")) == ["file.unreadable"]


def test_a_config_beyond_the_size_limit_is_an_error(problems, write_config):
    path = write_config(f"# {'x' * MAX_FILE_BYTES}\n{VALUES}", "deploy/values.yaml")
    assert problems(path) == ["file.limit"]


@pytest.mark.parametrize("name", ["openclaw.json", "values.yaml"])
@pytest.mark.parametrize("kind", SPECIAL)
def test_what_is_not_a_regular_file_is_an_error(problems, kind, name):
    SPECIAL[kind](path := Path("deploy", name))
    assert problems(path) == ["file.unreadable"]


def test_a_folder_in_place_of_a_config_is_an_error(problems):
    Path("deploy/openclaw.json").mkdir()
    assert problems("deploy/openclaw.json/part.json") == ["file.unreadable"]


def test_a_config_that_is_no_object_is_an_error(problems, write_config):
    assert problems(write_config("[1]", "deploy/openclaw.json")) == ["file.no-config"]


def test_a_change_to_what_an_unreadable_config_may_include_is_an_error(problems, write_config):
    write_config('{ $include: "part.json" }'.encode("utf-16"), "deploy/openclaw.json")
    assert problems(write_config("{}", "deploy/part.json")) == ["file.unreadable"]


@pytest.mark.parametrize("kind", [*SPECIAL, "hard link"])
def test_an_include_that_openclaw_refuses_is_an_error(problems, write_config, kind):
    config, part = write_config({"$include": "part"}, "deploy/openclaw.json"), Path("deploy/part")
    if kind == "hard link":
        part.hardlink_to(write_config("{}", "twin"))
    else:
        SPECIAL[kind](part)
    assert problems(config) == ["file.include"]


def test_unrelated_files_and_a_pipe_called_dotenv_are_passed_over(run_doctor, write_config):
    write_config("{}", "openclaw.json")
    write_config("name: other\n".encode("utf-16"), "other.yaml")
    Path(".#values.yaml").symlink_to("an editor's lock")
    os.mkfifo(".env")

    assert run_doctor("preflight", ".").stdout.endswith("1 file ready: no problems.\n")


def test_a_migration_does_not_grow_an_include_past_openclaws_limit(run_doctor, write_config):
    entry = {"enabled": True, "config": {"allowRawTranscripts": True}}
    text = json.dumps({"plugins": {"entries": {"codex-supervisor": entry}}}) + "\n//"
    part = write_config(text.ljust(2 * 1024 * 1024, "x"), "part.json")

    run = run_doctor("migrate", "--json", write_config({"$include": "part.json"}))

    assert (run.exit_code, run.ids("error")) == (1, ["edit.refused"])
    assert part.read_text().startswith(text)
