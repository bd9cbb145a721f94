"""Values are counted before they are built, and the count never refuses a file within the limit."""

import random
from contextlib import nullcontext
from pathlib import Path

import pytest
from ruamel.yaml import events

from doctor.documents import limits
from doctor.documents.json5 import parse_json5
from doctor.documents.source import SourceFile
from doctor.documents.toml.parser import parse_toml
from doctor.documents.tree import Node
from doctor.documents.yaml import outline
from doctor.documents.yaml.events import adapt, parse_events
from doctor.documents.yaml.stream import parse_yaml
from doctor.findings import CannotRun
from tests.support.documents import Writer, any_config
from tests.support.wrappers import TomlWriter, without_nulls
from tests.support.yaml_layouts import RareYamlWriter, with_texts


def size(parse, text):
    return len(list(parse(SourceFile(Path(), text)).root.walk()))


@pytest.mark.parametrize(("parse", "writer"), [(parse_json5, Writer), (parse_toml, TomlWriter)])
def test_a_file_right_at_the_limit_is_read(parse, writer, monkeypatch):
    for rng in map(random.Random, range(100)):
        text = writer(rng).document(without_nulls(any_config(rng)))
        values = size(parse, text)
        with monkeypatch.context() as patch:
            patch.setattr(limits, "MAX_VALUES", values)
            assert size(parse, text) == values
            if parse is parse_json5:
                patch.setattr(limits, "MAX_VALUES", values - 1)
                with pytest.raises(CannotRun):
                    size(parse, text)


@pytest.mark.parametrize(
    ("parse", "start", "repeated", "end"),
    [
        (parse_json5, "[", "1,", "]"),
        (parse_json5, "{", "a:{},", "}"),
        (parse_toml, "a = [", "1,", "]"),
        (parse_toml, "", "[[a]]\n", ""),
        (lambda file: list(parse_yaml(file)), "", "- 1\n", ""),
        (lambda file: list(parse_yaml(file)), "", "? a\n", ""),
        (lambda file: list(parse_yaml(file)), "---\n# a\nb: |\n  [\nc: &d [", "1,", "]"),
    ],
)
def test_too_many_values_are_refused_before_one_is_built(parse, start, repeated, end, monkeypatch):
    monkeypatch.setattr(Node, "__init__", lambda *_: pytest.fail("A value was built."))
    with pytest.raises(CannotRun) as caught:
        parse(SourceFile(Path(), start + repeated * 200_001 + end))
    assert "200,000 values" in caught.value.finding.message


@pytest.mark.parametrize(
    ("parse", "start"),
    [(parse_json5, "["), (parse_toml, "a = ["), (lambda file: list(parse_yaml(file)), "a: [")],
)
def test_deep_nesting_late_in_a_large_file_is_refused_as_early(parse, start, monkeypatch):
    monkeypatch.setattr(Node, "__init__", lambda *_: pytest.fail("A value was built."))
    text = start + "'[[[[[[[[[[[[[[[[[[[[', " * 10_000 + "\n " + "[" * 101 + "]" * 102
    with pytest.raises(CannotRun) as caught:
        parse(SourceFile(Path(), text))
    assert "100 levels" in caught.value.finding.message
    assert caught.value.finding.location.line == 2


LOOKS_LIKE_VALUES = [
    "a: |\n  - b: [c, d]\n\n  e: f\ng: 1\n",
    "a: b\n  - [c, d]\n\n  - e\nf: 1\n",
    "- a\n\n - b\n- 'c\n - d: [e]'\n- f # g: [h]\n",
    'a: ["b, [c", d e, # f, [g\n  h:i]\n',
    "? a\n: {b, c: [d, {e}], f}\n? - g\n",
    "%YAML 1.2\n--- # a\n- b:\n  - c: !d &e\n      f: g\n",
]


def test_the_quick_count_of_yaml_is_exact_in_depth_and_never_too_high(monkeypatch):
    writers = map(RareYamlWriter, map(random.Random, range(60)))
    texts = [each.document(with_texts(each.rng, any_config(each.rng))) for each in writers]
    for text in [*LOOKS_LIKE_VALUES, *texts]:
        values = depth = deepest = 0
        for event in parse_events(adapt(text)):
            values += isinstance(event, events.NodeEvent)
            depth += isinstance(event, events.CollectionStartEvent)
            depth -= isinstance(event, events.CollectionEndEvent)
            deepest = max(deepest, depth)
        file = SourceFile(Path(), text)
        whole = [(file.line_start(0), len(text))]
        for most, is_refused in (
            ((values, deepest), False),
            ((values - 3, deepest), values > 3),
            ((values, deepest - 1), True),
        ):
            monkeypatch.setattr(outline, "MAX_VALUES", most[0])
            monkeypatch.setattr(outline, "MAX_DEPTH", most[1])
            with pytest.raises(CannotRun) if is_refused else nullcontext():
                outline.check_limits(file, whole)
