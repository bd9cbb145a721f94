"""The rarer layouts of YAML 1.2 are read, and stay valid. tests/interop has a stricter judge."""

from pathlib import Path

import pytest
import yaml
from yaml import tokens

from doctor.documents.changes import Delete, Draft, Insert, apply_splices
from doctor.documents.source import SourceFile
from doctor.documents.yaml.stream import parse_yaml
from doctor.findings import CannotRun
from tests.support.yaml_layouts import layouts, migrated


def read(text):
    (document,) = parse_yaml(SourceFile(Path(), text))
    return document.root.value


def lines_left_of_their_block(text):
    """Python's parsers let these pass inside brackets. YAML 1.2 does not."""
    columns, depth, lines = [-1], 0, []
    for token in yaml.scan(text):
        if depth and token.start_mark.column <= columns[-1]:
            lines.append(token.start_mark.line + 1)
        if isinstance(token, tokens.BlockMappingStartToken | tokens.BlockSequenceStartToken):
            columns.append(token.start_mark.column)
        elif isinstance(token, tokens.BlockEndToken):
            columns.pop()
        depth += (token.id in ("{", "[")) - (token.id in ("}", "]"))
    return lines


def test_the_indentation_check_finds_a_bracket_in_the_column_of_its_key():
    assert lines_left_of_their_block("a:\n  b: {c: {\n    d: 1\n  }}\n") == [4]


def test_random_layouts_migrate_to_valid_yaml():
    for _, _, expected, text in layouts(80):
        # No value holds a tab, and PyYAML takes none between values.
        spaced = text.replace("\t", " ")
        assert yaml.load(spaced, yaml.CSafeLoader) == expected, text
        assert not lines_left_of_their_block(spaced), text


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a:\tb\t# c\n\t\n\t# d\ne\t: 1\t", {"a": "b", "e": 1}),
        ("a: b\tc\n \td\t\n\t\n e", {"a": "b\tc d\ne"}),
        ("-\ta\n- \t[b,\tc]", ["a", ["b", "c"]]),
        ("a:\n \tb", {"a": "b"}),
        ("a:\t&x\t!!str\t'b\tc'\nd:\t*x", {"a": "b\tc", "d": "b\tc"}),
        ('"a\tb": "c\\\td"', {"a\tb": "c\td"}),
        ("a: |\t# c\n  \tb\n  \t\n  c\td\n", {"a": "\tb\n\t\nc\td\n"}),
        ("a: >\n  \tb\n  c\n  d\n", {"a": "\tb\nc d\n"}),
        ("a:\n- b: |1\n    \tc\n- |1\n  \td\n", {"a": [{"b": " \tc\n"}, " \td\n"]}),
        ("a: |\n \n  b\n", {"a": "\nb\n"}),
        ("a: {b:, c:}", {"a": {"b": None, "c": None}}),
        ('a: ["b":1, c:d, e:, {f: ::1}]', {"a": [{"b": 1}, "c:d", {"e": None}, {"f": "::1"}]}),
        ("# a\u2028b: 1\nc: d\x85e", {"c": "d\x85e"}),
        ("---\t\na: 1", {"a": 1}),
        ("- &a.b 1\n- &a_b 2\n- *a.b\n- rm *.txt", [1, 2, 1, "rm *.txt"]),
        ("é😀: [::1, :80, 'a, :b']", {"é😀": ["::1", ":80", "a, :b"]}),
        ('a: "\\ud83d\\ude00 \\\\ud83d"', {"a": "\ud83d\ude00 \\ud83d"}),
    ],
)
def test_legal_text_that_some_parsers_refuse_is_read(text, value):
    assert read(text) == value


@pytest.mark.parametrize(
    "text",
    [
        "a:\n\tb: 1",
        "a:\n \tb: 1",
        "a: 1\n\tb: 2",
        "a:\n  b: 1\n\tc: 2",
        "a:\n\t- b",
        "a:\n\tb",
        "a: b\n\tc",
        "a:\n  b:\n  \t[c]",
        "-\t- a",
        "-\ta: 1",
        "a: |\n  b\n \tc\n",
    ],
)
def test_a_tab_as_indentation_is_named(text):
    with pytest.raises(CannotRun) as caught:
        read(text)
    finding = caught.value.finding
    assert "tab" in finding.message
    assert text.splitlines()[finding.location.line - 1][finding.location.column - 1] == "\t"


@pytest.mark.parametrize("header", ["|", "|+", "|-", ">"])
@pytest.mark.parametrize("ending", ["", "\n", "\n\n", "\n" + " " * 16 + "\n"])
def test_a_block_string_that_moves_from_the_end_of_the_file_keeps_its_value(header, ending):
    text = (
        "plugins:\n  entries:\n    codex:\n      enabled: true\n\n    codex-supervisor:\n"
        f"      config:\n        endpoints:\n        - command: {header}\n            x{ending}"
    )
    old = read(text)["plugins"]["entries"]["codex-supervisor"]["config"]["endpoints"]

    new = yaml.load(migrated("a.yaml", text), yaml.CSafeLoader)

    assert new["plugins"]["entries"]["codex"]["config"]["supervision"]["endpoints"] == old


@pytest.mark.parametrize(
    ("text", "deleted", "inserted", "expected"),
    [
        ("- a: 1\n  b: 2\n", "a", None, "- b: 2\n"),
        ("- a: 1\n  # on b\n  b: 2\n", "a", None, "-\n  # on b\n  b: 2\n"),
        ("- a: 1\n  b: 2\n  c: 3\n", "ab", None, "- c: 3\n"),
        ("- a: 1\n- b\n", "a", None, "- {}\n- b\n"),
        ("- a: 1\n", "", "first", "- z: 0\n  a: 1\n"),
        ("- a: 1\n  b: 2\n", "a", "first", "- z: 0\n  b: 2\n"),
        ("- a: 1\n", "a", "first", "- z: 0\n"),
        ("- a: 1\n", "a", "last", "- z: 0\n"),
        ("- a: |\n    x", "", "last", "- z: 0\n  a: |\n    x"),
    ],
)
def test_an_edit_of_the_member_beside_a_dash_keeps_the_dash(text, deleted, inserted, expected):
    (document,) = parse_yaml(SourceFile(Path(), text))
    item = document.root.children[0]
    changes = [Delete(item.child(key), []) for key in deleted]
    if inserted:
        changes.append(Insert(item, "z", Draft(0), first=inserted == "first"))

    assert apply_splices(text, document.editor.splices(changes)) == expected
