import json
import re
from collections import Counter

import pytest
import typer
from jsonschema import Draft202012Validator
from typer.core import TyperGroup

from doctor.cli.app import COMMANDS, build_app
from doctor.operations.codes import all_codes
from tests.support.reference_pages import DOCS, pages

PROJECT = DOCS.parent
PAGES = [*PROJECT.glob("*.md"), *DOCS.glob("**/*.md"), PROJECT / "fixtures/README.md"]


def test_the_lists_of_commands_and_checks_are_current():
    for path, text in pages().items():
        assert path.read_text() == text, "Run: python -m tests.support.reference_pages"


def test_every_id_in_the_source_is_declared_once_and_can_be_explained():
    source = "".join(path.read_text() for path in PROJECT.glob("doctor/**/*.py"))
    declared = Counter(re.findall(r'\bCode\(\s*"([^"]+)"', source))
    assert len(declared) > 50
    assert [name for name, count in declared.items() if count > 1] == []
    assert declared.keys() <= all_codes().keys()


def test_links_between_pages_lead_somewhere():
    broken = [
        f"{page.name}: {file}#{heading}"
        for page in PAGES
        for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
        if not (target := page.parent / file if file else page).exists()
        or (heading and heading not in anchors(target))
    ]
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_manual_shows_only_commands_and_options_that_exist():
    root = typer.main.get_command(build_app())
    lines = [
        (page.name, line)
        for page in PAGES
        for line in re.findall(r"(?:^|`|= ?\S* )codex-doctor ([^`#|>$\n]+)", page.read_text(), re.M)
        if re.match(r"--|(" + "|".join(COMMANDS) + r")\b", line)
    ]
    assert len(lines) > 30
    for page, line in lines:
        command, words = root, line.split()
        while words and isinstance(command, TyperGroup) and words[0] in command.list_commands(None):
            command = command.get_command(None, words.pop(0))
        known = {"--help", *(name for p in command.params for name in (*p.opts, *p.secondary_opts))}
        assert set(re.findall(r"(?<!\S)--[\w-]+", line)) <= known, (page, line)


@pytest.mark.parametrize("path", sorted(PROJECT.glob("schemas/*.json")), ids=lambda path: path.name)
def test_each_schema_is_valid_and_describes_its_settings(path):
    def check(node):
        if node.get("type") == "object":
            for name, child in node.get("properties", {}).items():
                assert {"description", "$ref"} & child.keys(), name
        return node

    Draft202012Validator.check_schema(json.loads(path.read_bytes(), object_hook=check))
