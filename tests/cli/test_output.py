import subprocess
import sys

import pytest

from doctor import __version__
from tests.support.cases import LEGACY_ON, with_settings

ENTRY = '"codex-supervisor": { enabled: true }'


def test_a_finding_shows_place_line_consequence_and_next_step(run_doctor, write_config):
    write_config("{ plugins: { entries: {\n\tcodex: { config: { 語: 1, supervison: {} } } } } }")
    assert run_doctor("validate", "openclaw.json").stdout.split("\n\n")[1].splitlines() == [
        "openclaw.json:2:27: error: plugins.entries.codex.config.supervison is not a setting. "
        "OpenClaw rejects the config. [settings.unknown-key]",
        "  2 |     codex: { config: { 語: 1, supervison: {} } } } } }",
        "    |                               ^",
        "  hint: Did you mean supervision?",
    ]


@pytest.mark.parametrize(
    "neighbour",
    [
        'token: "hunter two"',
        "botToken:\n 'hunter'",
        '"\\u0074oken": "hunter"',
        "password: 424242",
        'headers: { "X-Anything": "hunter" }',
        'env: { vars: { ANYTHING: "hunter" } }',
        'args: ["--token", "hunter", "--api-key=hunter"]',
        'url: "wss://me:hunter@example.invalid/?x=hunter"',
        'authTokenEnv: "hunter"',
        'note: "Bearer hunter"',
        'note: "sk-proj-hunter-hunter-hunter"',
        'note: "https://example.invalid/hunter0123456789abcdef"',
        'a: 1 /* apiKey: "hunter" */',
        r'args: ["-c", "token=\"hunter\""]',
        'args: ["--token=a,hunter"]',
        'url: "wss://me:a@b/hunter@example.invalid/"',
        'a: 1 /* headers: { "X-Anything": "hunter" } */',
        "a: 1 // pass: hunter\n",
        'a: 1 // token:\n // "hunter"\n',
        'a: 1 // env: {\n // ANYTHING: "hunter" }\n',
    ],
)
@pytest.mark.parametrize("is_broken", [False, True])
def test_no_secret_reaches_a_diff_or_an_excerpt(neighbour, is_broken, run_doctor, write_config):
    comma = "" if is_broken else ","
    config = write_config(
        f"{{ plugins: {{ entries: {{ x: {{ {neighbour} }}{comma} {ENTRY} }} }} }}"
    )
    commands = (["validate"], ["preflight", "--json"], ["migrate", "--dry-run"])
    output = "".join(run_doctor(*command, config).output for command in commands)
    assert "***" in output or (is_broken and neighbour.endswith("\n"))
    assert "hunter" not in output and "424242" not in output


@pytest.mark.parametrize(
    "text", ["{ keys: [hunter] }", "{ a: [1,\n hunter\n] }", "{ a: [b, hunter] }"]
)
def test_a_bare_word_in_a_broken_file_is_hidden(text, run_doctor, write_config):
    output = run_doctor("validate", write_config(text)).output
    assert "file.syntax" in output and "hunter" not in output


def test_what_a_variable_holds_is_never_shown(run_doctor, write_config):
    endpoints = [{"id": "${V}", "transport": "websocket", "url": "ws://127.0.0.1/${V}"}]
    server = {"url": "ws://${V}", "sandbox": "${V}", "command": "${V}"}
    settings = {"appServer": server, "supervision": {"enabled": True, "endpoints": endpoints}}
    config = with_settings(settings, agents={"list": [{"id": "a", "agentDir": "/${V}"}]})
    config["plugins"]["entries"]["codex-supervisor"] = {"enabled": True}
    path = write_config(config)
    for command in ("validate", "explain", "preflight", "migrate"):
        for flags in ([], ["--json"]):
            assert "hunter" not in run_doctor(command, path, *flags, env={"V": "hunter"}).output


def test_terminal_escapes_in_keys_and_file_names_stay_text(run_doctor, write_config):
    config = write_config(with_settings({"\x1b[2J\u202e\n\ud800": 1}), "\x1b]0;x/openclaw.json")
    output = run_doctor("validate", config).stdout
    assert "\\x1b[2J\\u202e\\n\\ud800" in output
    assert "\x1b" not in output


def test_the_diff_is_coloured_unless_no_color_is_set(run_doctor, write_config):
    def output(**env):
        return run_doctor("migrate", write_config(LEGACY_ON), "--dry-run", env=env).stdout

    assert "\x1b[32m+{ plugins" in output(FORCE_COLOR=1)
    assert "\x1b" not in output(FORCE_COLOR=1, NO_COLOR=1) + output()


def test_the_diff_is_one_that_patch_applies(run_doctor, write_config, tmp_path):
    filler = "".join(f"  // {n}\n" for n in range(20))
    tools = 'tools: { deny: ["codex-supervisor"] },\n'
    text = filler.join(["{\n", tools, f"plugins: {{ entries: {{\n{ENTRY}\n}} }},\n", "}\n"])
    copy = write_config(text, "copy/openclaw.json")
    write_config(text)
    diff = run_doctor("migrate", "openclaw.json", "--json").json["files"][0]["diff"]
    subprocess.run(["git", "apply", "-p0"], input=diff.encode(), cwd=copy.parent, check=True)
    assert copy.read_bytes() == (tmp_path / "openclaw.json").read_bytes()


def test_migrate_prints_what_it_reads_from_standard_input(run_doctor):
    run = run_doctor("migrate", "-", stdin=b"\xef\xbb\xbf// a\r\n" + LEGACY_ON.encode())
    assert run.stdout.startswith("\ufeff// a\r\n{ plugins: { entries: { codex: {")
    assert (run.exit_code, "+++ <stdin>" in run.stderr) == (0, True)
    assert run_doctor("migrate", "-", stdin=run.stdout.encode()).stdout == run.stdout


def test_explain_names_the_line_that_decides(run_doctor, write_config):
    path = write_config(
        "{ plugins: {\n deny: ['a',\n 'codex'], entries: { codex: {enabled: true} } } }"
    )
    facts = run_doctor("explain", path, "--json").json
    assert [facts[name] for name in ("pluginActive", "catalog", "tools")] == [False] * 3
    assert facts["decidedBy"]["tools"]["line"] == 3
    assert f"plugins.deny names codex  {path}:3:2" in run_doctor("explain", path).stdout


def test_explain_says_what_a_finding_means(run_doctor):
    assert "full access" in run_doctor("explain", "settings.discarded").stdout
    assert run_doctor("explain", "write.locked", "--json").json["severity"] == "error"
    assert run_doctor("explain", "no.such-check").exit_code == 2


def test_version(run_doctor):
    assert run_doctor("--version").stdout == f"codex-doctor {__version__}\n"


def test_shell_completion(run_doctor):
    words = {"COMP_WORDS": "codex-doctor mi", "COMP_CWORD": 1}
    assert (
        run_doctor(env={"_CODEX_DOCTOR_COMPLETE": "complete_bash", **words}).stdout == "migrate\n"
    )


@pytest.mark.parametrize("command", ["validate", "migrate", "preflight"])
def test_static_commands_import_nothing_heavy(command, shell, write_config):
    arguments = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "doctor",
        command,
        write_config(LEGACY_ON),
    ]
    lines = subprocess.run(arguments, capture_output=True, text=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "doctor.checks.suite" in imported
    assert not imported & {
        "asyncio",
        "pydantic",
        "doctor.runtime",
        "rich",
        "yaml",
        "tomlkit",
    }
