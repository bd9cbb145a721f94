"""In a GitOps repository, the legacy entry is checked or named wherever it stands."""

import json
import shutil
from base64 import b64encode
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support.cases import FIXTURES

LEGACY = '{"plugins":{"entries":{"codex-supervisor":{"enabled":true}}}}'
VALUES = """\
replicas: 1
config:
  plugins:
    entries:
      # Ask ops.
      codex-supervisor: {enabled: true}
"""
UNCHECKED = "file.legacy-unchecked"


def statuses(run):
    return {Path(file["source"]).name: file["status"] for file in run.json["files"]}


def indented(text, depth):
    return "".join(" " * depth + line for line in text.splitlines(keepends=True))


def encoded(text):
    return b64encode(text.encode()).decode()


def strings_in(value):
    if isinstance(value, dict | list):
        children = value.values() if isinstance(value, dict) else value
        return [text for child in children for text in strings_in(child)]
    return [value] if isinstance(value, str) else []


def test_every_file_of_a_repository_is_checked_or_named(run_doctor):
    shutil.copytree(FIXTURES / "gitops", "deploy")
    run = run_doctor("preflight", "deploy", "--json")
    configs = ("application.yaml", "gateway-prod.conf", "kustomization.yaml")
    rest = {"openclaw.json": "ready", "secret.yaml": "blocked", "patch.yaml": "skipped"}
    assert statuses(run) == dict.fromkeys(configs, "repairable") | rest
    assert [(f["source"], f["line"]) for f in run.findings(UNCHECKED)] == [("deploy/patch.yaml", 2)]

    run = run_doctor("migrate", "deploy", "--json")
    assert "base64" in run.findings("edit.refused")[0]["message"]
    assert statuses(run_doctor("preflight", "deploy", "--json")) == (
        dict.fromkeys(configs, "ready") | rest
    )


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "head",
    [
        "kind: ApplicationSet\nspec:\n  sources:\n  - helm:\n      values: |\n",
        "kind: HelmChart\nspec:\n  valuesContent: |- # for k3s\n",
        "kind: ConfigMap\ndata:\n  values.yaml: |\n",
    ],
)
@pytest.mark.parametrize("values", [VALUES, f"files:\n  openclaw.json: |\n    {LEGACY}\n"])
def test_a_charts_values_in_a_string_are_migrated_in_place(
    head, values, newline, run_doctor, write_config
):
    text = f"{head}{indented(values, 8)}status: {{}}\n".replace("\n", newline)
    path = write_config(text.encode(), "app.yaml")
    assert run_doctor("migrate", ".", "--json").ids("warning").count(UNCHECKED) == 0
    (inner,) = (text for text in strings_in(YAML(typ="safe").load(path)) if "plugins" in text)
    assert "supervision" in json.dumps(YAML(typ="safe").load(inner))
    assert "codex-supervisor" not in inner and ("# Ask ops." in inner) == ("#" in values)


@pytest.mark.parametrize(
    "item",
    [
        json.dumps(f"openclaw.json={LEGACY}"),
        f"'openclaw.json={LEGACY}'",
        f"|-\n      openclaw.json={LEGACY}",
        json.dumps(f"openclaw.json='{LEGACY}'"),
    ],
)
def test_a_kustomize_literal_is_migrated(item, run_doctor, write_config):
    path = write_config(f"configMapGenerator:\n- literals:\n  - {item}\n", "kustomization.yaml")
    assert run_doctor("migrate", ".").exit_code == 0
    (literal,) = strings_in(YAML(typ="safe").load(path))
    config = json.loads(literal.removeprefix("openclaw.json=").strip("'"))
    assert list(config["plugins"]["entries"]) == ["codex"]


@pytest.mark.parametrize(
    "text",
    [
        f"kind: Secret\ndata:\n  openclaw.json: {encoded(LEGACY)}\n",
        f"kind: Secret\ndata:\n  values.yaml: {encoded(VALUES)}\n",
        f"kind: Application\nhelm:\n  values: {json.dumps(VALUES)}\n",
    ],
)
def test_what_cannot_be_edited_is_checked_and_never_shown(text, run_doctor, write_config):
    path = write_config(text, "app.yaml")
    run = run_doctor("validate", ".", "--json")
    assert run.exit_code == 1 and {each["line"] for each in run.findings()} == {3}
    run = run_doctor("migrate", ".")
    assert "edit.refused" in run.stdout and text.split()[-1] not in run.stdout
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("deploy.sh", "#!/bin/sh\nopenclaw plugins enable codex-supervisor\n"),
        ("openclaw.json.bak", f"\n{LEGACY}"),
        ("setup.ps1", "\nenable Codex-Supervisor".encode("utf-16")),
        ("app.yaml", "helm:\n  values: '{{ .codex-supervisor }} config: ['\n"),
        *(("s.yaml", f"data:\n  env: {encoded('x' * pad + LEGACY)}\n") for pad in range(3)),
        ("all.yaml", "#\npatch: /entries/codex-supervisor\n---\nplugins: {entries: {}}\n"),
    ],
)
def test_any_other_mention_is_named_and_left_alone(name, text, run_doctor, write_config):
    write_config("{}")
    before = write_config(text, name).read_bytes()
    for arguments in (("migrate", "."), ("preflight", "--changed", name)):
        (finding,) = run_doctor(*arguments, "--json").findings(UNCHECKED)
        assert (Path(finding["source"]).name, finding["line"]) == (name, 2)
    assert Path(name).read_bytes() == before


def test_packages_comments_and_parts_are_no_unchecked_mentions(run_doctor, write_config):
    write_config({"$include": "plugins.conf"})
    write_config(LEGACY, "plugins.conf")
    write_config("@openclaw/codex-supervisor@1", "yarn.lock")
    write_config("# Once codex-supervisor.\nconfig: {plugins: {entries: {}}}\n", "values.yaml")
    assert run_doctor("preflight", ".", "--json").findings(UNCHECKED) == []


def test_a_changed_record_has_every_config_checked(run_doctor, write_config):
    write_config({"kitchn": {}})
    shutil.copy(FIXTURES / "targets/record-1.json", "target.json")
    arguments = ("preflight", "--json", "--target", "target.json", "--changed")
    assert statuses(run_doctor(*arguments, write_config("", "README.md"))) == {}
    assert statuses(run_doctor(*arguments, "target.json")) == {"openclaw.json": "blocked"}
