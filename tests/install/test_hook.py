"""The hook, installed and run by the real pre-commit."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.cases import FIXTURES, LEGACY_ON

pytestmark = [pytest.mark.install, pytest.mark.timeout(600)]

PROJECT = FIXTURES.parent
UNRELATED = {
    "package.json": '{"name": "site", "plugins": ["a"]}',
    "data/list.json": "[1, 2]",
    "data/broken.json": "{",
    "compose.yaml": "services:\n  web: {image: nginx}\n",
    "chart/templates/service.yaml": "{{- if .Values.on }}\nkind: Service\n{{- end }}\n",
    "mkdocs.yml": "plugins:\n  - search\nnav: !include entries.yml\n",
    "pyproject.toml": '[tool.mypy]\nplugins = ["pydantic.mypy"]\n',
}


def test_the_hook_guards_commits(tmp_path, write_config):
    repository = tmp_path / "repository"
    environment = {**os.environ, "PRE_COMMIT_HOME": str(tmp_path / "cache")}

    def run(*command, cwd=repository, check=True):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(command, cwd=cwd, env=environment, check=check, **options)

    def commit(files):
        for name, text in files.items():
            write_config(text, f"repository/{name}")
        run("git", "add", ".")
        author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        return run("git", *author, "commit", "-m", "Change", check=False)

    revision = run("git", "rev-parse", "HEAD", cwd=PROJECT).stdout.strip()
    hooks = {"repos": [{"repo": str(PROJECT), "rev": revision, "hooks": [{"id": "codex-doctor"}]}]}
    write_config(json.dumps(hooks), "repository/.pre-commit-config.yaml")
    run("git", "init")
    run(sys.executable, "-m", "pre_commit", "install")

    unrelated = commit(UNRELATED)
    assert (unrelated.returncode, "Passed" in unrelated.stdout) == (0, True), unrelated.stdout

    # Alone, the part is invalid. The config that includes it overrides the bad value.
    part = "{ plugins: { entries: { codex: { config: { supervision: { enabled: %s } } } } } }"
    whole = '{ $include: "part.json", ' + (part % "false").removeprefix("{")
    for files in ({"openclaw.json": whole, "part.json": part % 1}, {"part.json": part % 2}):
        accepted = commit(files)
        assert (accepted.returncode, "Passed" in accepted.stdout) == (0, True), accepted.stdout

    refused = commit({"part.json": LEGACY_ON})
    assert refused.returncode == 1
    assert "openclaw.json is ready once repaired" in refused.stdout

    values = "config:\n  plugins:\n    entries:\n      codex-supervisor: {enabled: true}\n"
    refused = commit({"part.json": "{}", "chart/values.yaml": values})
    assert (refused.returncode, "chart/values.yaml:4:7" in refused.stdout) == (1, True)

    hooks["repos"][0]["hooks"][0]["args"] = ["--target", "target.json"]
    files = {
        ".pre-commit-config.yaml": json.dumps(hooks),
        "target.json": (FIXTURES / "targets/record-1.json").read_text(),
        "chart/values.yaml": "",
        "openclaw.json": "{ kitchn: {} }",
    }
    refused = commit(files)
    assert (refused.returncode, "Did you mean kitchen?" in refused.stdout) == (1, True)
    assert commit({"openclaw.json": "{ kitchen: {} }"}).returncode == 0
