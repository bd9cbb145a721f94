"""Where a config is found in YAML, TOML, standard input and folders, and what is refused."""

import json
import subprocess
import sys
import textwrap

import pytest

from tests.support.cases import FIXTURES, LEGACY_ON, copy_fixture, snapshot
from tests.support.wrappers import config_map

COMMANDS = ["validate", "migrate", "preflight", "explain"]
LEGACY = "plugins:\n  entries:\n    codex-supervisor:\n      enabled: true\n"
LEGACY_TOML = "[plugins.entries.codex-supervisor]\nenabled = true\n"
WRAPPED = sorted(path.name for path in (FIXTURES / "migrate").glob("[yt][ao]ml-*"))


def under(path, text):
    for key in reversed(path):
        text = f"{key}:\n{textwrap.indent(text, '  ')}"
    return text


def place(finding):
    return finding.get("line"), finding.get("column")


def place_of(word, text):
    before = text[: text.index(word)].removeprefix("\ufeff").split("\n")
    return len(before), len(before[-1]) + 1


FOUND = {
    "root": ("a.yml", LEGACY, None),
    "config": ("a.yaml", "image: x\ngateway: {}\n" + under(["config"], LEGACY), "config"),
    "overrides": (
        "a.yaml",
        under(["openclaw", "configOverrides"], LEGACY),
        "openclaw.configOverrides",
    ),
    "operator": ("a.yaml", under(["spec", "config", "raw"], LEGACY), "spec.config.raw"),
    "flux values": ("a.yaml", under(["spec", "values", "config"], LEGACY), "spec.values.config"),
    "tree as file": ("a.yaml", under(["a", "openclaw.json"], LEGACY), "a.openclaw.json"),
    "block": ("a.yaml", config_map(LEGACY_ON), "data.openclaw.json"),
    "block as config": ("a.yaml", f"config: |\n  {LEGACY_ON}", "config"),
    "in a list": (
        "a.yaml",
        f"items:\n- data:\n    'openclaw.json': |2+\n       {LEGACY_ON}\n",
        "items.0.data.openclaw.json",
    ),
    "folded": ("a.yaml", f"openclaw.json: >-\n  {LEGACY_ON}", "openclaw.json"),
    "single quotes": ("a.yaml", f"openclaw.json: '{LEGACY_ON.strip()}'\n", "openclaw.json"),
    "after wide characters": ("a.yaml", f"\ufeff# é😀\n%YAML 1.2\n---\n{LEGACY}", None),
    "after a directive": ("a.yaml", f"kind: A\n...\n%YAML 1.1\n# a\n---\n{LEGACY}", None),
    "json as yaml": ("a.yaml", '{"plugins": {"entries": {"codex-supervisor": {}}}}', None),
    "kubectl json": (
        "a.json",
        json.dumps({"data": {"openclaw.json": LEGACY_ON}}),
        "data.openclaw.json",
    ),
    "toml": ("a.toml", "plugins.entries.codex-supervisor.enabled = true\n", None),
    "toml config": ("a.toml", "[config.plugins.entries]\ncodex-supervisor = {}\n", "config"),
    "toml string": ("a.toml", f"\"openclaw.json\" = '''\n{LEGACY_ON}'''\n", "openclaw.json"),
    "no suffix": ("settings", LEGACY, None),
}


@pytest.mark.parametrize("name", FOUND)
def test_a_config_is_found_located_and_migrated(name, run_doctor, write_config):
    file, text, at = FOUND[name]
    path = write_config(text, file)

    (finding,) = run_doctor("validate", path, "--json").findings("legacy.entry")
    line, column = place_of("codex-supervisor", text)
    assert (finding["line"], 0 <= column - finding["column"] <= 2) == (line, True)
    assert run_doctor("explain", path, "--json").json["at"] == at
    assert run_doctor("preflight", path).exit_code == 3

    assert run_doctor("migrate", path).exit_code == 0
    assert "codex-supervisor" not in path.read_text()
    assert run_doctor("preflight", path).exit_code == 0


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.yaml", under(["plugins", "entries", "codex", "config"], "é: 😀\nsupervision: 3\n")),
        ("a.yaml", "plugins: {entries: {codex: {config: {'😀': 1, supervision: 3}}}}"),
        ("a.yaml", config_map("{plugins:{entries:{codex:{config:{\n\t supervision: 3}}}}}")),
        ("a.yaml", 'openclaw.json: "{plugins:{\\n\\u00e9:\\"\\ud83d\\ude00\\",\\\n'
                   '  entries:{codex:{config:{\\tsupervision: 3}}}}}"'),
        ("a.toml", "\ufeff[plugins.entries.codex]\r\n  config.supervision = 3\r\n"),
        ("a.toml", "[plugins.entries]\ncodex = { config = { 'é' = 1, supervision = 3 } }"),
    ],
)  # fmt: skip
def test_a_finding_has_the_line_and_column_of_its_key(file, text, run_doctor, write_config):
    findings = run_doctor("validate", write_config(text, file), "--json").findings()
    places = {place(each) for each in findings if each["path"].endswith("supervision")}
    assert places == {place_of("supervision", text)}


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.yaml", "bots:\n  - a.b:\n" + textwrap.indent(LEGACY, " " * 6)),
        ("a.toml", "[[bots]]\n" + LEGACY_TOML.replace("[", '[bots."a.b".') + "[[bots]]\n"),
        ("a.json", '{ bots: [{ "a.b": ' + LEGACY_ON + "}] }"),
    ],
)
def test_an_unusual_place_is_pointed_out_and_at_reaches_it(file, text, run_doctor, write_config):
    path = write_config(text, f"repo/{file}")
    (finding,) = run_doctor("migrate", path, "--json").findings("file.no-config")
    assert finding["fixHint"].endswith("--at bots.0.a.b")
    assert "file.config-skipped" in run_doctor("validate", "repo", "--json").ids("warning")
    assert run_doctor("validate", path, "--at", "bots.1.a", "--json").ids() == ["file.no-config"]

    assert run_doctor("migrate", path, "--at", "bots.0.a.b").exit_code == 0
    assert run_doctor("explain", path, "--at", "bots.0.a.b", "--json").json["tools"]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("package.json", '{"name": "a", "config": {"port": 1}, "browser": {}, "scripts": {}}'),
        (".eslintrc.json", '{"env": {"node": true}, "plugins": ["react"]}'),
        ("values.yaml", "replicaCount: 1\nimage: {}\ngateway: {port: 1}\nconfig: {a: 1}\n"),
        ("secret.yaml", "kind: Secret\ndata:\n  openclaw.json: c2VhbGVk\n"),
        ("list.yaml", "- a\n---\ntext\n---\n"),
        ("empty.yaml", "# nothing\n"),
        ("empty.toml", ""),
        ("pyproject.toml", '[project]\nname = "a"\n[tool.mypy]\nplugins = ["b"]\n'),
    ],
)
def test_a_named_file_without_a_config_says_so(file, text, command, run_doctor, write_config):
    run = run_doctor(command, write_config(text, file), "--json")
    assert (run.exit_code, run.ids()) == (2, ["file.no-config"])


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("prod.json", "{ gateway: { port: 1 }, logging: {} }"),
        ("openclaw.json", "{ fromTheFuture: 1 }"),
        ("a.yaml", "agents:\n  defaults: {}\nbindings: []\n"),
        ("a.yaml", "openclaw:\n  configOverrides: {}\n"),
    ],
)
def test_a_fragment_without_plugins_is_a_config(file, text, run_doctor, write_config):
    assert run_doctor("validate", write_config(text, file)).exit_code == 0


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
CHAIN = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))
BROKEN = {
    "tab": ("a.yaml", "plugins:\n\tallow: []\n", "file.syntax", (2, 1), "tab"),
    "indentation": ("a.yaml", "a:\n    b: 1\n  c: 2\n", "file.syntax", (3, 3), "line up"),
    "unclosed": ("a.yaml", "a: 1\n---\nb: 'c\nd: 1\n", "file.syntax", (3, 4), "never closed"),
    "control": ("a.yaml", "a: b\0", "file.syntax", (1, 5), "control"),
    "escape": ("a.yaml", 'a: "\\UFFFFFFFF"', "file.syntax", None, "YAML"),
    "version": ("a.yaml", "%YAML 1.7\n---\na: 1", "file.syntax", None, "YAML"),
    "conflict": ("a.yaml", "a: 1\n<<<<<<< HEAD\nb: 1\n", "file.syntax", (2, 1), "conflict"),
    "code fence": ("a.yaml", "```yaml\na: 1\n```\n", "file.syntax", (1, 1), "code fence"),
    "toml fence": ("a.toml", "```\na = 1\n```\n", "file.syntax", (1, 1), "code fence"),
    "pasted space": ("a.yaml", "a:\u00a01\nb: 2\n", "file.syntax", (1, 3), "no-break space"),
    "toml space": ("a.toml", "a =\u00a01\n", "file.syntax", (1, 4), "no-break space"),
    "no anchor": ("a.yaml", "a: *b\n", "file.syntax", (1, 4), "no anchor"),
    "cycle": ("a.yaml", "a: &a [*a]\n", "file.syntax", (1, 8), "own anchor"),
    "bad merge": ("a.yaml", "a:\n  <<: 1\n", "file.syntax", (2, 3), "merge key"),
    "yes": ("a.yaml", LEGACY.replace("true", "yes"), "file.syntax", (4, 16), "YAML 1.2"),
    "in a block": ("a.yaml", config_map("{\n  a: 1 b: 2 }"), "file.syntax", (6, 12), "','"),
    "open block": ("a.yaml", config_map("{ a: 1"), "file.syntax", (5, 5), "closed"),
    "in a string": ("a.yaml", 'openclaw.json: "{\\n a: 1 b }"', "file.syntax", (1, 26), "','"),
    "helm value": ("a.yaml", "a: {{ .Values.a }}\n", "file.template", (1, 4), "Helm"),
    "helm if": ("a.yaml", "kind: A\n{{- if .A }}\nb: 1\n", "file.template", (2, 1), "Helm"),
    "helm block": ("a.yaml", config_map("{{ toJson .A }}"), "file.template", (5, 6), "Helm"),
    "helm outdented": (
        "a.yaml",
        "openclaw.json: |\n{{ toJson .A | indent 2 }}\n",
        "file.template",
        (2, 1),
        "Helm",
    ),
    "jinja if": ("a.yaml", "a: 1\n{% if b %}\nc: 1\n", "file.template", (2, 1), "Jinja"),
    "ansible": ("a.yaml", LEGACY.replace("true", '"{{ a }}"'), "file.template", (4, 16), "Jinja"),
    "flux switch": ("a.yaml", LEGACY.replace("true", "${ON}"), "file.template", (4, 16), "shell"),
    "jinja name": ("a.yaml.j2", LEGACY, "file.template", (None, None), "Jinja"),
    "nix name": ("a.nix", "{ a = 1; }", "file.template", (None, None), "Nix"),
    "nix text": ("a", "# a\n{ pkgs, ... }: {}", "file.template", None, "Nix"),
    "sops": (
        "a.yaml",
        LEGACY.replace("true", "ENC[AES256_GCM,a]"),
        "file.unreadable",
        (4, 16),
        "SOPS",
    ),
    "deep": ("a.yaml", "a: " + "[" * 500, "file.limit", (1, 103), "100 levels"),
    "deeper than the stack": ("a.yaml", "a: " + "[" * 5000, "file.limit", None, "100 levels"),
    "deep by aliases": ("a.yaml", CHAIN, "file.limit", None, "100 levels"),
    "alias bomb": ("a.yaml", BOMB, "file.limit", None, "aliases"),
    "large": ("a.yaml", "a: b\n" * 500_000, "file.limit", (None, None), "2 MiB"),
    "toml bare": ("a.toml", "a = b\n", "file.syntax", (1, 5), "quotes"),
    "toml path": ("a.toml", 'a = "C:\\Users"\n', "file.syntax", (1, 5), "backslash"),
    "toml unclosed": ("a.toml", "a = [\n 1,\n", "file.syntax", (3, 1), "value"),
    "toml table twice": ("a.toml", "[a]\n[b]\n[a]\n", "file.syntax", (3, 1), "already"),
    "toml key twice": ("a.toml", "a = 1\na.b = 2\n", "file.syntax", (2, 1), "already"),
    "toml reopened": ("a.toml", "a.b = 1\n\n[a]\nc = 2\n", "file.syntax", (3, 1), "already"),
    "toml jinja": ("a.toml", "a = {{ b }}\n", "file.template", (1, 5), "Jinja"),
    "toml deep": ("a.toml", "a = " + "[" * 5000, "file.limit", (1, 104), "100 levels"),
    "toml deep key": ("a.toml", "a." * 5000 + "a = 1", "file.limit", None, "100 levels"),
    "toml large": ("a.toml", "# a\n" * 600_000, "file.limit", (None, None), "MiB"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_what_cannot_be_read_is_refused_with_place_and_cause(name, run_doctor, write_config):
    file, text, check_id, where, cause = BROKEN[name]
    path = write_config(text, file)

    run = run_doctor("migrate", path, "--json")

    (finding,) = run.findings()
    assert (run.exit_code, finding["checkId"]) == (2, check_id)
    assert where in (None, place(finding))
    assert cause in finding["message"] + finding.get("fixHint", "")
    assert path.read_bytes() == text.encode()


ENTRY = "plugins:\n  entries:\n    codex-supervisor:"
UNEDITABLE = {
    "entry is an alias": (f"x: &x {{enabled: true}}\n{ENTRY} *x\n", "*x", "alias"),
    "config is an alias": (
        f"x: &x {{allowRawTranscripts: true}}\n{ENTRY}\n      config: *x\n",
        "*x",
        "alias",
    ),
    "merged into entry": (f"x: &x {{enabled: true}}\n{ENTRY}\n      <<: *x\n", "<<", "merge key"),
    "entry is merged": (
        "x: &x {codex-supervisor: {}}\nplugins:\n  entries:\n    <<: [*x]\n",
        "<<",
        "merge key",
    ),
    "destination is an alias": (f"x: &x {{}}\n{LEGACY}    codex: *x\n", "*x", "alias"),
    "list is an alias": ("x: &x [codex-supervisor]\nplugins:\n  allow: *x\n", "*x", "alias"),
    "config is anchored": (
        under(["config"], LEGACY).replace(":", ": &x", 1) + "b: *x\n",
        "&x",
        "anchor",
    ),
    "anchor would go": (LEGACY.replace("true", "&x true") + "b: *x\n", "&x", "anchor"),
    "block is anchored": (f"openclaw.json: &x |\n  {LEGACY_ON}b: *x\n", "&x", "anchor"),
    "explicit key": ("plugins:\n  entries:\n    ? codex-supervisor\n    : {}\n", "entries", "'?'"),
    "tag": (
        ENTRY + "\n      config:\n        endpoints: !ours\n        - a\n    codex: {a: 1}\n",
        "endpoints",
        "tag",
    ),
    "folded comment": (
        f"openclaw.json: '{LEGACY_ON[:-2]}, a: \"it''s\" }}'\n",
        "openclaw",
        "block",
    ),
    "sealed": (LEGACY + "sops:\n  mac: ENC[a]\n", "mac", "SOPS"),
}


@pytest.mark.parametrize("name", UNEDITABLE)
def test_an_unsafe_edit_is_refused_though_the_config_is_read(name, run_doctor, write_config):
    text, word, cause = UNEDITABLE[name]
    path = write_config(text, "a.yaml")
    assert any(each.startswith("legacy.") for each in run_doctor("validate", path, "--json").ids())

    run = run_doctor("migrate", path, "--json")

    (finding,) = run.findings("edit.refused")
    assert (run.exit_code, finding["line"]) == (1, place_of(word, text)[0])
    assert cause in finding["message"] + finding["fixHint"]
    assert path.read_text() == text


def test_own_keys_win_over_merged_ones_and_earlier_merges_over_later(run_doctor, write_config):
    anchors = "a: &a {enabled: true, allowWriteControls: true}\nb: &b {enabled: false}\n"
    merged = "<<: [*a, *b]\nallowWriteControls: false\n"
    text = anchors + under(["plugins", "entries", "codex", "config", "supervision"], merged)
    facts = run_doctor("explain", write_config(text, "a.yaml"), "--json").json
    assert (facts["tools"], facts["allowWriteControls"]) == (True, False)
    assert facts["decidedBy"]["tools"]["line"] == 1


@pytest.mark.parametrize(("file", "exit_code"), [("a.yaml", 0), ("openclaw.json", 1)])
def test_only_where_flux_could_run_is_a_doubled_dollar_a_variable(
    file, exit_code, run_doctor, write_config
):
    server = {"transport": "websocket", "url": "$${URL}", "authToken": "$${TOKEN}", "mode": "$${M}"}
    config = {"plugins": {"entries": {"codex": {"config": {"appServer": server}}}}}
    assert run_doctor("validate", write_config(config, file)).exit_code == exit_code


@pytest.mark.parametrize("name", WRAPPED)
def test_standard_input_is_sniffed_and_migrated_to_standard_output(name, run_doctor):
    (before,), (after,) = ((FIXTURES / "migrate" / name / s).iterdir() for s in ("before", "after"))
    run = run_doctor("migrate", "-", stdin=before.read_bytes())
    assert (run.exit_code, run.stdout.encode()) == (0, after.read_bytes())


def test_a_rendered_chart_may_be_larger_than_what_is_parsed(run_doctor):
    filler = "---\n# Source: a.yaml\nkind: Dashboard\nspec:\n" + f"  - {'panel ' * 50}\n" * 8000
    text = f"{filler}---\n{config_map(LEGACY_ON)}"
    (finding,) = run_doctor("validate", "-", "--json", stdin=text.encode()).findings("legacy.entry")
    assert (finding["source"], place(finding)) == ("<stdin>", place_of('"codex-supervisor', text))


@pytest.mark.parametrize(
    ("file", "before", "after"),
    [
        (
            "a.yaml",
            "appServer:\n  # Slow.\n  turnCompletionIdleTimeoutMs: 1\n",
            "appServer: {}\n  # Slow.\n",
        ),
        (
            "a.yaml",
            "appServer:\n  approvalPolicy: 'untrusted' # a\n",
            "appServer:\n  approvalPolicy: 'on-request' # a\n",
        ),
        (
            "a.toml",
            "appServer.turnCompletionIdleTimeoutMs = 1 # Slow.\n",
            "# Slow.\nappServer = {}\n",
        ),
        (
            "a.toml",
            "appServer = { remoteWorkspaceRoot = '', approvalPolicy = 'untrusted' }\n",
            "appServer = { approvalPolicy = 'on-request' }\n",
        ),
    ],
)
def test_fix_repairs_in_the_files_own_style(file, before, after, run_doctor, write_config):
    def whole(text):
        keys = ["plugins", "entries", "codex", "config"]
        return under(keys, text) if file == "a.yaml" else f"[{'.'.join(keys)}]\n{text}"

    path = write_config(whole(before), file)
    assert run_doctor("--fix", "--config", path).exit_code == 0
    assert path.read_text() == whole(after)


@pytest.mark.parametrize(
    "text", ["plugins:\n  $include: p.json5\n", 'plugins."$include" = "p.json5"\n']
)
def test_an_included_file_is_edited_as_json5(text, run_doctor, write_config):
    part = write_config('{ entries: { "codex-supervisor": {} } }', "p.json5")
    assert run_doctor("migrate", write_config(text, "config")).exit_code == 0
    assert "codex: { config: { supervision: { enabled: false } } }" in part.read_text()


def test_a_search_takes_configs_warns_of_templates_and_skips_the_rest(
    run_doctor, write_config, tmp_path
):
    for name in ("yaml-flux-release", "toml-tables", "commented"):
        copy_fixture(name, tmp_path / "repo" / name)
    others = {
        "chart/templates/config.yaml": "data:\n  openclaw.json: {{ toJson .Values.config }}\n",
        "ansible/openclaw.json.j2": "{{ config }}",
        "chart/templates/service.yaml": "name: {{ .Release.Name }}\n",
        "package.json": '{"dependencies": {"@openclaw/codex-supervisor": "1"}}',
        "service.yaml": "kind: Service\nname: codex-supervisor\n",
        "broken.toml": "a = ",
        "node_modules/a/openclaw.json": LEGACY_ON,
    }
    for name, text in others.items():
        write_config(text, f"repo/{name}")

    run = run_doctor("migrate", "repo", "--json")

    assert {file["source"]: file["status"] for file in run.json["files"]} == {
        "repo/ansible/openclaw.json.j2": "skipped",
        "repo/chart/templates/config.yaml": "skipped",
        "repo/commented/openclaw.json": "written",
        "repo/service.yaml": "skipped",
        "repo/toml-tables/openclaw.toml": "written",
        "repo/yaml-flux-release/manifest.yaml": "written",
    }
    assert {name: text.encode() for name, text in others.items()}.items() <= snapshot(
        tmp_path / "repo"
    ).items()


@pytest.mark.parametrize(
    ("file", "text", "wanted"),
    [
        ("a.json", LEGACY_ON, []),
        ("a.yaml", LEGACY, ["ruamel.yaml"]),
        ("a.toml", LEGACY_TOML, []),
        ("a.toml", f"[gateway]\nport = 18_789\n{LEGACY_TOML}", ["tomlkit"]),
    ],
)
def test_a_formats_library_is_imported_only_for_that_format(
    file, text, wanted, shell, write_config
):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "doctor",
        "migrate",
        write_config(text, file),
    ]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert [name for name in ("ruamel.yaml", "tomlkit") if name in imports] == wanted
