"""What must hold for any config in any wrapper, tried on seeded random ones."""

import json
import random
import re
import tomllib
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pyjson5
import pytest
from ruamel.yaml import YAML

from doctor.config.environment import Environment
from doctor.config.load import load_source
from doctor.documents.source import SourceFile
from doctor.documents.toml.parser import parse_toml
from doctor.documents.yaml.stream import parse_yaml
from doctor.findings import CannotRun, Refusal
from doctor.migrate.engine import make_plan
from doctor.migrate.releases.table import all_migrations
from doctor.migrate.supervisor.migration import SUPERVISOR
from tests.support.cases import recorded
from tests.support.documents import Writer, any_config, any_value
from tests.support.wrappers import (
    TomlWriter,
    YamlWriter,
    untidy_config_map,
    without_nel,
    without_nulls,
)

ENVIRONMENT = Environment({"HOME": "/nowhere"}, Path("/nowhere"))
AROUND = {"before": {"kept": ["as it is"]}, "after": {"kept": "too"}}


def read_yaml(text):
    return YAML(typ="safe", pure=True).load(text)


def read_toml(text):
    return tomllib.loads(text.removeprefix("\ufeff"))


def nested(config):
    return {"before": AROUND["before"], "config": config, "after": AROUND["after"]}


def unnested(whole):
    config = whole.pop("config")
    assert whole == AROUND
    return config


def read_config_map(text):
    data = read_yaml(text)["data"]
    assert (data["before"], data["after"]) == (1, "2\n")
    return pyjson5.loads(data["openclaw.json"])


def quoted(rng, config):
    text = Writer(rng).document(config).removeprefix("\ufeff")
    written = json.dumps(text, ensure_ascii=False).replace(r"\n ", "\\n\\\n    \\ ")
    return (
        f"data:\n  before: 1\n  openclaw.json: {without_nel(written)} # note0.\n  after: |\n    2\n"
    )


# The file's name, where the config is, how it is written, and how another library reads it.
WRAPPERS = {
    "yaml": ("a.yaml", ".", lambda rng, c: YamlWriter(rng).document(c), read_yaml),
    "yaml-sub-tree": (
        "a.yaml",
        "config",
        lambda rng, c: YamlWriter(rng).document(nested(c)),
        lambda text: unnested(read_yaml(text)),
    ),
    "config-map": ("a.yaml", None, untidy_config_map, read_config_map),
    "quoted-string": ("a.yaml", None, quoted, read_config_map),
    "toml": ("a.toml", ".", lambda rng, c: TomlWriter(rng).document(c), read_toml),
    "toml-sub-tree": (
        "a.toml",
        "config",
        lambda rng, c: TomlWriter(rng).document(nested(c)),
        lambda text: unnested(read_toml(text)),
    ),
}
EACH_WRAPPER = pytest.mark.parametrize("wrapper", WRAPPERS)


def migrated(name, text, at, rules):
    """The new text, or the id of the refusal."""
    loaded = load_source(SourceFile(Path(name), text), ENVIRONMENT, at)
    try:
        return make_plan(loaded, rules).revision.after.source.text
    except Refusal as refusal:
        return refusal.finding.code


def notes(text):
    return Counter(re.findall(r"note\d+\.", text))


def canonical(value):
    return json.dumps(value, sort_keys=True)


def assert_migrates_as_json_does(wrapper, config, rng, rules):
    name, at, write, read = WRAPPERS[wrapper]
    config = without_nulls(config) if name.endswith(".toml") else config
    text = write(rng, config)
    assert read(text) == config

    new = migrated(name, text, at, rules)

    expected = migrated("openclaw.json", json.dumps(config), None, rules)
    if not isinstance(expected, str):
        assert new == expected
        return
    assert isinstance(new, str), (new.id, text)
    assert canonical(read(new)) == canonical(json.loads(expected))
    assert notes(new) == notes(text)
    assert migrated(name, new, at, rules) == new
    assert set(re.findall(r"\r\n|\r|\n", new)) <= set(re.findall(r"\r\n|\n", text) or "\n")
    assert (new[0] == "\ufeff", new[-1] == "\n") == (text[0] == "\ufeff", text[-1] == "\n")
    assert_unrelated_text_is_kept(name, text, at, new)


def assert_unrelated_text_is_kept(name, text, at, new):
    root = load_source(SourceFile(Path(name), text), ENVIRONMENT, at).configs[0].root
    for setting in (root / "gateway", root / "plugins" / "entries" / "slack"):
        for leaf in setting.walk():
            for node in leaf.definitions:
                if node.kind == "scalar" or name.endswith(".yaml"):
                    assert text[node.key_start : node.end] in new
    if name.endswith(".yaml") and at != ".":
        assert new.startswith(text[: root.bodies[0].start])
        assert new.endswith(text[text.rindex("after") :])


@EACH_WRAPPER
@pytest.mark.parametrize("batch", range(3))
def test_a_random_config_migrates_as_it_does_in_json_and_loses_nothing(wrapper, batch):
    for seed in range(batch * 20, batch * 20 + 20):
        rng = random.Random(seed)
        rules = rng.choice([[SUPERVISOR], all_migrations()])
        assert_migrates_as_json_does(wrapper, any_config(rng), rng, rules)


@EACH_WRAPPER
@recorded("migration")
def test_a_recorded_case_migrates_as_it_does_in_json(wrapper, case):
    assert_migrates_as_json_does(wrapper, case["input"], random.Random(case["name"]), [SUPERVISOR])


def assert_places_are_true(document, read):
    for node in document.root.walk():
        if node.kind == "scalar":
            assert read(node.text) == node.scalar


def test_values_and_places_agree_with_ruamel():
    for rng in map(random.Random, range(150)):
        value = {"top": any_value(rng), "more": [any_value(rng)]}
        text = YamlWriter(rng).document(value)
        (document,) = parse_yaml(SourceFile(Path(), text))
        assert canonical(document.root.value) == canonical(read_yaml(text)) == canonical(value)
        assert notes(" ".join(comment.text for comment in document.comments)) == notes(text)
        assert_places_are_true(document, lambda written: read_yaml(f"{written}\n"))


def test_values_and_places_agree_with_tomllib():
    for rng in map(random.Random, range(300)):
        value = without_nulls({"top": any_value(rng), "more": [any_value(rng)]})
        text = TomlWriter(rng).document(value)
        document = parse_toml(SourceFile(Path(), text))
        assert canonical(document.root.value) == canonical(read_toml(text)) == canonical(value)
        assert notes(" ".join(comment.text for comment in document.comments)) == notes(text)
        assert_places_are_true(document, lambda written: read_toml(f"a = {written}")["a"])


def test_toml_is_refused_exactly_when_tomllib_refuses_it():
    statements = ["[{}]", "[{}]", "[[{}]]", "{} = 1", "{} = {{ a.b = 1 }}", "{} = [{{}}]"]
    verdicts = Counter()
    for rng in map(random.Random, range(3000)):
        keys = (".".join(rng.choices("ab", k=rng.randint(1, 3))) for _ in range(rng.randint(2, 4)))
        text = "".join(rng.choice(statements).format(key) + "\n" for key in keys)
        expected = value = None
        with suppress(tomllib.TOMLDecodeError):
            expected = read_toml(text)
        with suppress(CannotRun):
            value = parse_toml(SourceFile(Path(), text)).root.value
        assert value == expected, text
        verdicts[expected is None] += 1
    assert min(verdicts[True], verdicts[False]) > 500
