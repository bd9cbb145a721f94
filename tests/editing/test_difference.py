"""Any value can be reached from any config, in every format, and comments follow what moves."""

import copy
import json
import random
from itertools import product
from pathlib import Path

import pytest

from doctor.bundle.patch import patch
from doctor.config.environment import Environment
from doctor.config.load import load_source
from doctor.documents.source import SourceFile
from doctor.editing.edits import canonical
from doctor.migrate.engine import make_plan
from doctor.migrate.migration import Migration
from doctor.migrate.steps import Become
from tests.documents.test_format_properties import WRAPPERS, notes
from tests.support.cases import FIXTURES
from tests.support.documents import Writer, any_value
from tests.support.hook import patched
from tests.support.wrappers import without_nulls

FORMATS = {**WRAPPERS, "json5": ("openclaw.json", None, lambda r, c: Writer(r).document(c), None)}


def become(text, value, name="openclaw.json", at=None):
    loaded = load_source(SourceFile(Path(name), text), Environment({}, Path("/nowhere")), at)
    return make_plan(
        loaded, [Migration("test", "2099.1.0", (Become(value),), "Any change is tried.")]
    )


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for member in value.values() if isinstance(value, dict) else value:
            yield from containers(member)


def mutated(rng, config):
    config = copy.deepcopy(config)
    for number in range(rng.randint(1, 4)):
        source, value = rng.choice(list(containers(config))), any_value(rng)
        if source and rng.random() < 0.7:
            taken = source.pop(
                rng.choice(list(source if type(source) is dict else range(len(source))))
            )
            value = rng.choice([taken, taken, {"inner": taken}, value])
        target = rng.choice([source, rng.choice(list(containers(config)))])
        if rng.random() < 0.2:
            continue
        if isinstance(target, list):
            target.insert(rng.randint(0, len(target)), value)
        else:
            target[rng.choice([f"new{number}", f"new{number}", *list(target)[:1]])] = value
    return config


def any_change(rng):
    before = {"gateway": {"a": any_value(rng), "b": any_value(rng)}, "tools": any_value(rng)}
    if rng.random() < 0.7:
        return before, {"gateway": {}, **mutated(rng, before)}
    agents = [{"id": f"n{n}", "a": any_value(rng)} for n in range(rng.randint(1, 3))]
    entries = {agent["id"]: {"a": agent["a"]} for agent in agents}
    after = mutated(rng, {**before, "agents": {"entries": entries}})
    return {**before, "agents": {"list": agents}}, {"gateway": {}, **after}


def assert_the_hook_agrees(revision, before, after):
    edits = json.loads(json.dumps(patch(revision.before.configs[0].root, revision.values[0])))
    assert canonical(patched(before, edits)) == canonical(after)


def assert_carried(rng, wrapper, before, after):
    name, at, write, read = FORMATS[wrapper]
    if name.endswith(".toml"):
        before, after = without_nulls(before), without_nulls(after)
    text = write(rng, before)

    revision = become(text, after, name, at).revision

    new = revision.after.source.text
    value = read(new) if read else revision.after.configs[0].root.written
    assert canonical(value) == canonical(after)
    assert notes(new) == notes(text), (text, new)
    assert_the_hook_agrees(revision, before, after)


@pytest.mark.parametrize("wrapper", FORMATS)
def test_a_random_change_keeps_every_comment(wrapper, seeds=range(60)):
    for rng in map(random.Random, seeds):
        assert_carried(rng, wrapper, *any_change(rng))


def spread(rng, value, files):
    """The same value, with parts of it in included files."""

    def include(part):
        files[name := f"{len(files)}.json5"] = part
        return f"./{name}"

    if isinstance(value, list):
        value = [spread(rng, item, files) for item in value]
        if rng.random() < 0.1:
            return {"$include": [include(value[:1]), include(value[1:])]}
    elif isinstance(value, dict):
        members = [(key, spread(rng, member, files)) for key, member in value.items()]
        value = dict(members)
        if rng.random() < 0.1:
            return {"$include": include(dict(members[:1])), **dict(members[1:])}
    return {"$include": include(value)} if rng.random() < 0.12 else value


def become_in(folder, texts, value, name="openclaw.json", at=None):
    """The revision, and the text of each file afterwards."""
    for each, text in texts.items():
        (folder / each).write_bytes(text.encode())
    revision = become(texts[name], value, folder / name, at).revision
    return revision, texts | {source.path.name: text for source, text in revision.steps}


def assert_carried_across_includes(rng, wrapper, before, after, folder):
    name, at, write, _ = FORMATS[wrapper]
    if name.endswith(".toml"):
        before, after = without_nulls(before), without_nulls(after)
    files = {}
    text = write(rng, {key: spread(rng, part, files) for key, part in before.items()})
    texts = {each: Writer(rng).document(part) for each, part in files.items()} | {name: text}

    revision, new = become_in(folder, texts, after, name, at)

    assert canonical(revision.after.configs[0].root.written) == canonical(after)
    old = notes("".join(texts.values()))
    # A file that is no longer included is left as it was.
    in_use = notes("".join(source.text for source in revision.after.sources))
    assert in_use <= old <= notes("".join(new.values()))
    assert_the_hook_agrees(revision, before, after)


@pytest.mark.parametrize("wrapper", ["json5", "yaml", "toml"])
def test_a_random_change_across_includes_keeps_every_comment(wrapper, tmp_path, seeds=range(40)):
    for rng in map(random.Random, seeds):
        assert_carried_across_includes(rng, wrapper, *any_change(rng), tmp_path)


UPGRADES = json.loads((FIXTURES / "cases/upgrade.json").read_text())


@pytest.mark.parametrize("wrapper", ["json5", "yaml", "toml"])
def test_each_of_openclaws_own_migrations_keeps_every_comment(wrapper, tmp_path, seeds=range(2)):
    for case, seed in product(UPGRADES, seeds):
        rng = random.Random(f"{case['name']} {seed}")
        assert_carried(rng, wrapper, case["input"], case["openclaw"])
        assert_carried_across_includes(rng, wrapper, case["input"], case["openclaw"], tmp_path)


BEFORE = """\
{
  gateway: {
    nodes: {
      // Only the catalog.
      allowCommands: [
        "list", // for the page
      ],
    },
  },
  tools: {
    timeoutSec: 600, // builds are slow
    gone: true, // tried once
    allow: [
      "read", // safe
    ],
  },
  agents: {
    list: [
      // The usual one.
      {
        id: "main",
        default: true, // for direct messages
      },
      {
        id: "ops",
        model: "old/x", // cheap
      },
    ],
  },
}
"""
AFTER = """\
{
  gateway: {
    nodes: {
      // Only the catalog.
      commands: {
        allow: [
          "list", // for the page
        ],
      },
    },
  },
  tools: {
    timeoutSeconds: 600, // builds are slow
    // tried once
    allow: [
      "read", // safe
      "write",
    ],
  },
  agents: {
    entries: {
      // The usual one.
      main: {
        default: true, // for direct messages
      },
      ops: {
        model: "new/x", // cheap
      },
    },
  },
}
"""


def test_comments_follow_the_values_that_moved_and_only_losses_are_named():
    revision, found = become(
        BEFORE,
        {
            "gateway": {"nodes": {"commands": {"allow": ["list"]}}},
            "tools": {"timeoutSeconds": 600, "allow": ["read", "write"]},
            "agents": {"entries": {"main": {"default": True}, "ops": {"model": "new/x"}}},
        },
    )
    assert revision.after.source.text == AFTER
    assert [note.location.path for note in found] == ["tools.gone"]


ENTRIES = {"agents": {"entries": {"main": {}, "ops": {"model": "new/x"}}}}
# Each case: the new value, and each file before and after. The config is the first.
CASES = {
    "an agent's own file stays included": (
        ENTRIES,
        {
            "openclaw.json": (
                '{ agents: { list: [{ id: "main" }, { $include: "./ops.json5" }] } }',
                '{ agents: { entries: { main: {}, ops: { $include: "./ops.json5" } } } }',
            ),
            "ops.json5": ('{ id: "ops", model: "old/x" }', '{ model: "new/x" }'),
        },
    ),
    "a list's own file stays included": (
        ENTRIES,
        {
            "openclaw.json": (
                '{ agents: { list: { $include: "./all.json5" } } }',
                '{ agents: { entries: { $include: "./all.json5" } } }',
            ),
            "all.json5": (
                '[{ id: "main" }, { id: "ops", model: "old/x" }]',
                '{ main: {}, ops: { model: "new/x" } }',
            ),
        },
    ),
    "each file keeps its own agents": (
        ENTRIES,
        {
            "openclaw.json": ('{ agents: { $include: ["./a.json5", "./b.json5"] } }',) * 2,
            "a.json5": ('{ list: [{ id: "main" }] }', "{ entries: { main: {} } }"),
            "b.json5": (
                '{ list: [{ id: "ops", model: "old/x" }] }',
                '{ entries: { ops: { model: "new/x" } } }',
            ),
        },
    ),
    "a file that is included twice is edited once": (
        {"gateway": {"x": 2, "new": 1}, "tools": {"x": 2, "new": 1}},
        {
            "openclaw.json": ('{gateway: {$include: "./a.json5"}, tools: {$include: "./a.json5"}}',)
            * 2,
            "a.json5": ("{ x: 1, old: 1 }", "{ x: 2, new: 1 }"),
        },
    ),
    "a moved item keeps its blank lines and loose comments": (
        {"agents": {"entries": {"main": {"a": 1, "b": 2}, "ops": {"a": 3}}}},
        {
            "a.yaml": (
                "agents:\n  list: # all\n    - id: main # ours\n      a: 1\n\n      # loose\n\n"
                "      b: 2\n    # - id: off\n\n    - id: ops\n      a: 3\n",
                "agents:\n  entries: # all\n    # ours\n    main:\n      a: 1\n\n      # loose\n\n"
                "      b: 2\n    # - id: off\n    ops:\n      a: 3\n",
            )
        },
    ),
    "keys that are gathered in an object take their comments": (
        {"tools": {"commands": {"allow": ["a"], "deny": ["b"]}}},
        {
            "a.yaml": (
                "tools:\n  allowCommands: [a] # yes\n  denyCommands: [b] # no\n",
                "tools:\n  commands:\n    allow: [a] # yes\n    deny: [b] # no\n",
            )
        },
    ),
    "an appended item leaves the rest of its list alone": (
        {"tools": {"allow": ["a", "b"], "more": [{"x": 1}, {"x": 2}]}},
        {
            "a.toml": (
                '[tools]\nallow = [\n  "a", # safe\n]\n\n[[tools.more]]\nx=1\n',
                '[tools]\nallow = [\n  "a", # safe\n  "b",\n]\n\n[[tools.more]]\nx=1\n\n'
                "[[tools.more]]\nx = 2\n",
            )
        },
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_change_touches_no_more_than_it_must(case, tmp_path):
    value, files = CASES[case]
    before = {name: old for name, (old, _) in files.items()}

    _, texts = become_in(tmp_path, before, value, next(iter(files)), ".")

    assert texts == {name: new for name, (_, new) in files.items()}
