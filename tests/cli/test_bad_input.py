import os

import pytest

from tests.support.cases import LEGACY_ON, snapshot

BROKEN = {
    "missing comma": ("{\n  a: 1\n  b: 2\n}", "file.syntax", (3, 3), "',' or '}'"),
    "unclosed object": (
        "{\n  plugins: {\n",
        "file.syntax",
        (2, 12),
        "before this object is closed",
    ),
    "unclosed string": ('{ a: "b\n}', "file.syntax", (1, 6), "string is not closed"),
    "unclosed comment": ("{ /* a\n}", "file.syntax", (1, 3), "never closed"),
    "two documents": ("{}\n{}", "file.syntax", (2, 1), "second document"),
    "empty": ("", "file.syntax", (1, 1), "no value"),
    "only comments": ("// a\n", "file.syntax", (2, 1), "no value"),
    "windows path": ('{ a: "C:\\users" }', "file.syntax", (1, 9), "backslash"),
    "bare key": ("{ codex-supervisor: {} }", "file.syntax", (1, 3), "needs quotes"),
    "hash comment": ("{\n  # note\n}", "file.syntax", (2, 3), "//"),
    "curly quotes": ("{ a: \u201cb\u201d }", "file.syntax", (1, 6), "straight quotes"),
    "code fence": ("```json\n{}\n```", "file.syntax", (1, 1), "code fence"),
    "conflict": ("{\n<<<<<<< HEAD\n}", "file.syntax", (2, 1), "merge conflict"),
    "jinja value": ("{ a: {{ port }} }", "file.template", (1, 7), "template"),
    "jinja block": ("{\n{% if a %}\n}", "file.template", (2, 1), "template"),
    "envsubst": ("{ a: ${PORT} }", "file.template", (1, 6), "template"),
    "too deep": ("{a:" * 5000, "file.limit", (1, 301), "100 levels"),
    "not an object": ("[]", "file.no-config", (1, 1), "object"),
    "latin-1": (b'{\n a: "\xe9" }', "file.unreadable", (2, 6), "UTF-8"),
    "utf-16": ("{}".encode("utf-16"), "file.unreadable", (1, 1), "UTF-8"),
    "too many values": ("[" + "0," * 200_000 + "]", "file.limit", (None, None), "200,000 values"),
    "too large": (b" " * (8 * 1024 * 1024 + 1), "file.limit", (None, None), "8 MiB"),
}


@pytest.mark.parametrize("command", ["validate", "migrate", "preflight", "explain"])
@pytest.mark.parametrize("name", BROKEN)
def test_place_and_cause_are_named_and_nothing_is_written(
    name, command, run_doctor, write_config, tmp_path
):
    content, check_id, place, cause = BROKEN[name]
    config = write_config(content)
    before = snapshot(tmp_path)

    run = run_doctor(command, config, "--json")

    (finding,) = run.findings()
    assert (run.exit_code, finding["checkId"], finding["source"]) == (2, check_id, str(config))
    assert (finding.get("line"), finding.get("column")) == place
    assert cause in finding["message"] + finding.get("fixHint", "")
    assert snapshot(tmp_path, backups=True) == before


@pytest.mark.parametrize(
    "make", [lambda path: None, os.mkfifo, lambda path: path.symlink_to("gone")]
)
def test_what_cannot_be_read_is_not_taken_for_empty(make, run_doctor, tmp_path):
    make(tmp_path / "openclaw.json")
    run = run_doctor("migrate", "openclaw.json", "--json")
    assert (run.exit_code, run.ids(), run.json["ok"]) == (2, ["file.unreadable"], False)


def test_no_config_at_all_says_where_it_was_looked_for(run_doctor, shell):
    run = run_doctor("validate")
    assert run.exit_code == 2
    assert f"{shell}/.openclaw/openclaw.json: error" in run.stderr


def test_one_bad_file_does_not_stop_the_rest(run_doctor, write_config):
    paths = [
        write_config(text, f"{n}/openclaw.json") for n, text in enumerate(["{", LEGACY_ON, "{}"])
    ]
    run = run_doctor("migrate", *paths, "--json")
    assert [file["status"] for file in run.json["files"]] == ["not-checked", "written", "unchanged"]
    assert run.exit_code == 2


def test_an_option_before_the_command_is_not_ignored(run_doctor, write_config):
    config = write_config(LEGACY_ON)
    assert run_doctor("--dry-run", "migrate", config).exit_code == 2
    assert config.read_text() == LEGACY_ON
