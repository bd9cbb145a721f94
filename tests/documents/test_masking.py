"""Only what is known to be harmless is shown, and that is enough to follow a diff."""

import io
import json
import random
import traceback
from contextlib import suppress
from pathlib import Path

import pytest
import tomlkit
from ruamel.yaml import YAML

from doctor import api
from doctor.config.environment import Environment
from doctor.config.load import load_file
from doctor.documents import masked_text, masking
from doctor.documents.formats import parse_file
from doctor.documents.source import STANDARD_INPUT, SourceFile
from doctor.findings import CannotRun
from doctor.operations.hook import answer
from doctor.probes.quoting import known_secrets, quoted

FIXTURES = sorted((Path(__file__).parents[2] / "fixtures" / "secrets").iterdir())
FORMATS = ("text", "json", "sarif", "github", "junit")
MARK, NUMBER = "zqx", 73519046
LEGACY = '"codex-supervisor": { enabled: true }'


def shown(text):
    file = SourceFile(STANDARD_INPUT, text)
    try:
        parse_file(file)
    except CannotRun as error:
        assert MARK not in error.finding.message
    lines = range(1, file.line_number(len(text)) + 1)
    return "\n".join(masking.show(file.masked_line(number)) for number in lines)


def secret(rng):
    pieces = [" ", "'", '"', "\\", "/", ":", ": ", "@", "#", " # ", "=", ",", "\n", "{", "]", "é"]
    return MARK + "".join(rng.choice(pieces) + MARK for _ in range(rng.randrange(3)))


def url(rng):
    forms = ["me:{}@h:9", "{}@h", "h/{}", "h/?{}", "h?a[b]={}", "h#{}", "me:1/{}@h", f"me:{MARK}"]
    return "wss://" + rng.choice(forms).format(secret(rng))


def anything(rng, depth=2):
    keys = ["note", "smtpPass", "dsn", "id", "name", "value", "cmd", "path", "allow", "label"]
    choice = rng.randrange(5 if depth else 3)
    if choice < 3:
        return (secret(rng), url(rng), NUMBER)[choice]
    if choice == 3:
        return [anything(rng, depth - 1) for _ in range(2)]
    return {key: anything(rng, depth - 1) for key in rng.sample(keys, 2)}


def private(rng):
    """Below `env` and `headers` even the names of harmless settings mean nothing."""
    return {secret(rng): secret(rng), "model": MARK, "mode": MARK, "port": NUMBER, "A": [MARK]}


def planted_config(rng):
    endpoints = [
        {"id": "a", "label": secret(rng), "transport": "websocket", "url": url(rng)},
        {"id": "b", "command": secret(rng), "args": [secret(rng), NUMBER], "cwd": secret(rng)},
        {"label": url(rng), "transport": "websocket", "url": url(rng), "authTokenEnv": MARK},
    ]
    app_server = {
        "transport": "websocket",
        "url": url(rng),
        "authToken": rng.choice([secret(rng), NUMBER]),
        "headers": private(rng),
        rng.choice(["args", "sandbox", "approvalPolicy", "stray"]): f"{MARK}1",
        f"token={MARK}": 1,
    }
    entries = {
        "other": {"config": anything(rng)},
        "codex-supervisor": {"enabled": True, "config": {"endpoints": endpoints}},
        "codex": {"config": {"appServer": dict(rng.sample(list(app_server.items()), 4))}},
    }
    return {"env": private(rng), "plugins": {"entries": entries}, "skills": {"a": anything(rng)}}


def as_yaml(rng, value):
    writer, stream = YAML(typ="safe", pure=True), io.StringIO()
    writer.default_flow_style = rng.choice([False, False, None, True])
    writer.default_style = rng.choice([None, None, "'", '"', "|", ">"])
    writer.width = rng.choice([30, 4000])
    writer.dump(value, stream)
    return stream.getvalue()


def with_comments(rng, text, marker):
    notes = ["{}", "the old one was {}", 'A: "{}",', "- {}", "see wss://h/{}", "({})", "url = {}"]
    return "".join(
        f"{line[: len(line) - len(line.lstrip())]}{marker} {rng.choice(notes).format(MARK)}\n"
        * (rng.random() < 0.15)
        + line
        for line in text.splitlines(keepends=True)
    )


def planted_file(rng):
    config, language = planted_config(rng), rng.choice(["json", "yaml", "toml"])
    text = json.dumps(config, indent=rng.choice([None, 2]))
    text = with_comments(rng, text.replace("/", rng.choice(["/", "\\/"])), "//") + "\n"
    wrapped = {"before": anything(rng), "after": {"model": MARK, "port": NUMBER}}
    value = rng.choice([config, {**wrapped, "config": config}, {**wrapped, "openclaw.json": text}])
    if language == "yaml":
        other = as_yaml(rng, {"kind": "Secret", "stringData": private(rng)})
        text = with_comments(rng, f"{as_yaml(rng, value)}---\n{other}", "#")
    elif language == "toml":
        text = with_comments(rng, tomlkit.dumps(value), "#")
    elif value is not config:
        text = json.dumps(value, indent=2)
    return f"openclaw.{language}" if value is config else f"values.{language}", text


def assert_clean(output):
    assert MARK not in output and str(NUMBER) not in output


@pytest.mark.parametrize("seed", range(10))
def test_no_line_of_a_file_shows_a_planted_secret(seed):
    rng = random.Random(seed)
    for _ in range(15):
        _, text = planted_file(rng)
        assert MARK in text
        assert_clean(shown(text))
        assert_clean(shown(text + "\n]'\"\x01"))


@pytest.mark.parametrize("seed", range(30))
def test_no_output_holds_a_planted_secret(seed, run_doctor, tmp_path):
    rng = random.Random(seed)
    name, text = planted_file(rng)
    path = tmp_path / name
    path.write_text(text + "\n]'" * (seed % 6 == 0))
    for command in (["preflight", "--format", FORMATS[seed % 5]], ["explain", "--json"]):
        assert_clean(run_doctor(*command, path).output)
    assert_clean(repr(api.migrate(path, dry_run=True)))
    for command in ("validate", "migrate", "undo"):
        assert_clean(run_doctor(command, path).output)


@pytest.mark.parametrize("seed", range(10))
def test_the_hook_repeats_no_planted_secret(seed, tmp_path):
    config = planted_config(random.Random(seed))
    config["tools"] = {"deny": ["codex-supervisor"]}
    request = io.BytesIO(json.dumps({"version": 1, "config": config}).encode())
    reply = answer(request, Environment({"HOME": str(tmp_path)}, tmp_path))
    assert reply["edits"]
    assert_clean(json.dumps(reply))


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.name)
def test_secrets_are_printed_only_when_asked_for(path, run_doctor):
    assert "LEAK" in run_doctor("migrate", "--dry-run", "--show-secrets", path).output
    for chosen in FORMATS:
        assert "LEAK" not in run_doctor("preflight", path, "--format", chosen).output


@pytest.mark.parametrize("command", ["validate", "preflight", "explain", "--dry-run --config"])
def test_each_command_takes_the_flag(command, run_doctor, write_config):
    server = f'appServer: {{ transport: "websocket", url: "ws://localhost/{MARK}" }}'
    config = write_config(
        f"{{ plugins: {{ entries: {{ codex: {{ config: {{ {server} }} }}, {LEGACY} }} }} }}"
    )
    output = run_doctor(*command.split(), config).output
    assert "localhost" in output
    assert_clean(output)
    assert MARK in run_doctor(*command.split(), config, "--show-secrets").output


def test_the_flag_shows_keys_in_messages_too(run_doctor, write_config):
    config = write_config({"plugins": {"entries": {"codex": {"config": {f"a={MARK}": 1}}}}})
    assert_clean(run_doctor("validate", config).output)
    assert "***" not in run_doctor("validate", config, "--show-secrets").output


def test_a_url_in_place_of_an_included_path_is_not_repeated(run_doctor, write_config):
    run = run_doctor("validate", write_config({"$include": f"https://me:{MARK}@host/a.json"}))
    assert "file.include" in run.output
    assert_clean(run.output)


def test_a_line_is_masked_alike_whichever_chunks_were_masked_before(monkeypatch):
    for rng in map(random.Random, range(30)):
        name, text = planted_file(rng)
        numbers = range(1, text.count("\n") + 1)
        whole, chunked = SourceFile(Path(name), text), SourceFile(Path(name), text)
        for file in (whole, chunked):
            # A comment that was planted in a block string may break the file.
            with suppress(CannotRun):
                parse_file(file)
        expected = {number: whole.masked_line(number) for number in numbers}
        with monkeypatch.context() as patch:
            patch.setattr(masked_text, "_CHUNK", 16)
            for number in rng.sample(numbers, len(numbers)):
                assert chunked.masked_line(number) == expected[number]


@pytest.mark.parametrize("text", [f"a: @{MARK}", f"```\na: {MARK}", f"a: b\n{{{{ {MARK}"])
def test_the_traceback_of_a_yaml_error_quotes_nothing(text):
    with pytest.raises(CannotRun) as caught:
        parse_file(SourceFile(Path("a.yaml"), text))
    assert_clean("".join(traceback.format_exception(caught.value)))


def test_an_included_file_is_masked_by_where_it_is_included(tmp_path):
    (tmp_path / "env.json").write_text(f'{{ model: "{MARK}" }}')
    (tmp_path / "plugins.json").write_text('{ allow: ["slack"] }')
    config = tmp_path / "openclaw.json"
    config.write_text('{ env: { $include: "env.json" }, plugins: { $include: "plugins.json" } }')
    loaded = load_file(config, Environment({}, tmp_path))
    lines = [masking.show(file.masked_line(1)) for file in loaded.includes.values()]
    assert lines == ['{ model: "***" }', '{ allow: ["slack"] }']


@pytest.mark.parametrize(
    "line",
    [
        'agents: { defaults: { model: { primary: "openai/gpt-5.4", fallbacks: ["a/b:free"] } } }',
        'agents: { list: [{ id: "a", agentRuntime: { id: "codex" }, sandbox: { mode: "all" } }] }',
        'tools: { exec: { security: "allowlist", ask: "on-miss" }, deny: ["group:fs", "web_*"] }',
        'gateway: { port: 18789, auth: { mode: "token", token: "${GATEWAY_TOKEN}" } }',
        'headers: { Authorization: "Bearer ${TOKEN}", "X-Team": "${TEAM}" }',
        'authToken: { source: "env", provider: "default", id: "CODEX_TOKEN" }',
        'a: { authTokenEnv: "BUILD_TOKEN", maxTokens: 4096, url: "wss://[::1]:4500/" }',
        'a: { maxAgeMs: 1, oauth2Client: {}, useOpenAIAuth: true, model: "a/Llama-8x7B-20241022" }',
        "// Off until the security review is done.",
        "// allowWriteControls: true,",
    ],
)
def test_harmless_settings_are_shown(line):
    text = f"{{ plugins: {{ entries: {{}} }},\n{line}\n}}"
    assert shown(text) == text


@pytest.mark.parametrize(
    ("line", "masked"),
    [
        ('url: "wss://me:pw@host:1/path?query#fragment"', 'url: "wss://***@host:1/***"'),
        ('url: "wss://me:12/pw@host"', 'url: "wss://***"'),
        ('url: "wss://me:12/pw\\u0040host"', 'url: "wss://***"'),
        ('url: "unix:///run/codex.sock"', 'url: "unix://***"'),
        ('env: { TOKEN: "team-${REST}", PIN: 1234 }', 'env: { TOKEN: "***${REST}", PIN: *** }'),
        ('model: "sk-proj-abc"', 'model: "***"'),
        ('model: "xK9mP2qR7", a8f3k2j9: true', 'model: "***", ***: true'),
        ('tools: { allow: ["Tr0ub4dor", "QXbhtemw"] }', 'tools: { allow: ["***", "***"] }'),
        ("// Ask Ottoline Marsh first.", "// Ask *** first."),
        ("// the password is open the box", "// the password ***"),
        ("/* password:\nopen the box */", "/* password:\n*** */"),
        ('password: "a", // open the box', 'password: "***", // ***'),
        ('password: "ab"cd", port: 1', 'password: "***", port: ***'),
    ],
)
def test_the_rest_is_masked(line, masked):
    first = "{ plugins: { entries: {} },"
    assert shown(f"{first}\n{line}\n}}").split("\n")[1:-1] == masked.split("\n")


@pytest.mark.parametrize(
    "line", ["a: &zqx", "a: !zqx", "a: {zqx}", "a: {<<: {b: zqx}, b: 1}", "? [zqx]\n: 1", "a: #zqx"]
)
def test_text_that_yaml_does_not_take_for_a_value_is_masked(line):
    assert_clean(shown(f"plugins:\n  entries: {{}}\n{line}\n"))


def test_another_program_cannot_repeat_a_secret_of_the_config(write_config, tmp_path):
    path = write_config(
        '{ a: { args: ["app-server", "--auth", "zqx1", "A=zqx2"], headers: { B: "Basic zqx3" },'
        ' url: "wss://host/zqx4", command: "proxy -p zqx5" } }'
    )
    config = load_file(Path(path), Environment({}, tmp_path)).configs[0]
    said = "app-server at host: bad --auth zqx1, zqx2, zqx3, zqx4, proxy -p zqx5"
    secrets = known_secrets(config, config.root)
    assert quoted(said, secrets) == "app-server at host: bad --auth ***, ***, ***, ***, proxy ***"


def test_a_probe_names_no_endpoint_by_a_label_that_is_masked(run_doctor, write_config):
    endpoint = {"label": f"me:{MARK}@host", "command": "/nonexistent/proxy"}
    settings = {"supervision": {"enabled": True, "endpoints": [endpoint]}}
    config = write_config(json.dumps({"plugins": {"entries": {"codex": {"config": settings}}}}))
    output = run_doctor("--config", config, "--only", "endpoints").output
    assert "Endpoint 1:" in output
    assert_clean(output)
