"""No excerpt or diff shows a secret, however YAML or TOML spells it."""

import pytest

from doctor.documents import masking
from doctor.documents.formats import parse_file
from doctor.documents.source import STANDARD_INPUT, SourceFile
from doctor.findings import CannotRun

YAML = "plugins:\n  entries: {}\n"
OUTSIDE = "config:\n  plugins: {entries: {}}\n"
TOML = "[plugins.entries]\n"

TEXTS = [
    YAML + "token: hush hush, hush\n",
    YAML + "token: 'it''s hush'\n",
    YAML + "token:\n  hush\n  hush\n",
    YAML + "token: |\n  hush\n\n  hush: hush\n",
    YAML + "token: >- # why\n  hush\n",
    YAML + "token: !!str &a hush\n",
    YAML + "innocent: &a hush\ntoken: *a\n",
    YAML + "innocent: &a {b: hush}\nheaders:\n  <<: *a\n",
    YAML + "headers:\n  X-Own: hush\n",
    YAML + "headers: {X-Own: hush}\n",
    YAML + "args:\n- --token\n- hush\n",
    YAML + "url: wss://me:hush@example.org/?sig=hush\n",
    YAML + "# token: hush\n",
    YAML + "# headers:\n#   X-Own: hush\n",
    YAML + "a: 1 # password = hush\n",
    YAML
    + "---\nkind: Secret\nstringData:\n  a: hush, hush\n  b: |\n    hush hush\n    hush: hush\n",
    OUTSIDE + "a: hush, hush\nb: [hush, 'hush']\nc: {d: hush}\n",
    OUTSIDE + "a:\n  - hush\n  - /hush\n  - hush:hush\n  - hush=hush\n",
    OUTSIDE + "a: |\n  hush\n  # hush\n  hush: hush\n  [hush]\n",
    OUTSIDE + "a: \"hush\n  hush\"\nb: hush 'hush' hush\n",
    "openclaw.json: |\n  { token: 'hush', headers: { a: 'hush' } } // apiKey: hush\n",
    'openclaw.json: "{\\"token\\": \\"hush\\", \\"headers\\": {\\"a\\": \\"hush\n  hush\\"}}"\n',
    'openclaw.json: "{\\"headers\\": {\\"a\\": \\"hush\\" 1}}"\n',
    YAML + "headers:\n  a: hush: hush\n",
    YAML + "headers: [hush, hush\n",
    TOML + 'token = "hush"\n',
    TOML + "token = '''\nhush\nhush'''\n",
    TOML + 'headers.X-Own = "hush"\n',
    TOML + 'a = { headers = { b = "hush" } }\n',
    TOML + '[a.headers]\nX-Own = "hush"\n',
    TOML + 'args = [\n  "--token",\n  "hush",\n]\n',
    TOML + '# token = "hush"\n',
    TOML + '# [a.headers]\n# X-Own = "hush"\n',
    TOML + "a = hush\n",
    '[config.plugins.entries]\n[other]\na = "hush"\nb = """\nhush\n"""\n[config.gateway]\n',
]


def shown(text):
    file = SourceFile(STANDARD_INPUT, text)
    try:
        assert parse_file(file)
    except CannotRun as error:
        assert "hush" not in error.finding.message
    return "\n".join(masking.show(file.masked_line(n + 1)) for n in range(text.count("\n")))


@pytest.mark.parametrize("text", TEXTS)
def test_a_secret_is_masked(text):
    assert "hush" not in shown(text)


@pytest.mark.parametrize(
    "text",
    [
        YAML + "token: ${TOKEN}\nmode: local # a note\nport: 80\n",
        "openclaw.json: |\n  { token: '$${TOKEN}', mode: 'local' }\n",
        TOML + 'token = "${TOKEN}"\nmode = "local" # a note\n',
    ],
)
def test_settings_and_references_stay_readable(text):
    assert shown(text) == text.rstrip()


@pytest.mark.parametrize("command", [["validate"], ["migrate", "--dry-run"], ["preflight"]])
def test_no_command_prints_what_stands_around_an_edit(command, run_doctor):
    entry = "{codex-supervisor: {config: {endpoints: [{id: a, authToken: hush}]}}}"
    text = f"before: hush\nconfig:\n  plugins:\n    entries: {entry}\nafter:\n  - hush\n"
    run = run_doctor(*command, "-", stdin=text.encode())
    assert "***" in run.output
    assert "hush" not in run.output
