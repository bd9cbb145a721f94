import json
import re
from collections import Counter

import pytest
from jsonschema import Draft202012Validator

from doctor.cli.codes import all_codes
from tests.support.checks_page import PAGE, render

PROJECT = PAGE.parents[1]


def test_the_page_of_checks_is_complete_and_current():
    assert PAGE.read_text() == render(), "Run: python -m tests.support.checks_page"


def test_every_id_in_the_source_is_declared_once_and_can_be_explained():
    source = "".join(path.read_text() for path in PROJECT.glob("doctor/**/*.py"))
    declared = Counter(re.findall(r'\bCode\(\s*"([^"]+)"', source))
    assert len(declared) > 50
    assert [name for name, count in declared.items() if count > 1] == []
    assert declared.keys() <= all_codes().keys()


def test_links_between_pages_lead_somewhere():
    for page in (PROJECT / "README.md", *PROJECT.glob("docs/**/*.md")):
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


@pytest.mark.parametrize("path", sorted(PROJECT.glob("schemas/*.json")), ids=lambda path: path.name)
def test_each_schema_is_valid_and_describes_its_settings(path):
    def check(node):
        if node.get("type") == "object":
            for name, child in node.get("properties", {}).items():
                assert {"description", "$ref"} & child.keys(), name
        return node

    Draft202012Validator.check_schema(json.loads(path.read_bytes(), object_hook=check))
