from dataclasses import replace

import pytest

from doctor.checks.schema import closest
from doctor.config.schemas import Schema
from doctor.targets.judge import judge, unchecked
from doctor.targets.simplify import simplify
from doctor.targets.values import at


def found(config, record):
    """Each violation's place, and the near match for what is written there."""
    results = []
    for path, _, choices, is_key in judge(config, record):
        near = closest(str(path[-1] if is_key else at(config, *path)), choices)
        results.append((".".join(map(str, path)), near))
    return results


def codex(**settings):
    return {"plugins": {"entries": {"codex": {"config": settings}}}}


@pytest.mark.parametrize(
    "config",
    [
        {"$schema": "https://example.test/schema.json"},
        {"channels": {"pigeon": {"loft": "roof"}}},
        {"kitchen": {"lamp": "${LAMP}", "menu": "${SITE}/menu", "seats": 2.0}},
        {"kitchen": {"doorCode": {"source": "file", "id": "CODE"}, "oven": True}},
        {"kitchen": {"label": "Küche"}},
        {"agents": {"list": [{"id": "main", "default": True}, {"id": "ops"}]}},
        {"tools": {"allow": [], "alsoAllow": ["read"]}},
        {"plugins": {"slots": {"memory": "notes"}}},
        {"plugins": {"slots": {"memory": "own"}, "entries": {"own": {}}}},
        codex(pace="brisk"),
    ],
)
def test_a_valid_config_raises_no_alarm(config, record):
    assert judge(config, record) == [*unchecked(config, record)] == []


@pytest.mark.parametrize(
    ("config", "path", "near"),
    [
        ({"kitchn": {}}, "kitchn", "kitchen"),
        ({"kitchen": {"lamp": "Bright"}}, "kitchen.lamp", "bright"),
        ({"kitchen": {"lamp": "$${LAMP}"}}, "kitchen.lamp", None),
        ({"kitchen": {"seats": "${SEATS}"}}, "kitchen.seats", None),
        ({"kitchen": {"seats": True}}, "kitchen.seats", None),
        ({"kitchen": {"seats": 0}}, "kitchen.seats", None),
        ({"kitchen": {"menu": "soup"}}, "kitchen.menu", None),
        ({"kitchen": {"oven": 1}}, "kitchen.oven", None),
        ({"kitchen": {"oven": {"fuel": "electric"}}}, "kitchen.oven", None),
        ({"kitchen": {"oven": {"fuel": "gass"}}}, "kitchen.oven.fuel", "gas"),
        (
            {"kitchen": {"oven": {"fuel": "gas", "burner": 4}}},
            *("kitchen.oven.burner", "burners"),
        ),
        (
            {"kitchen": {"doorCode": {"source": "file", "id": "x"}}},
            *("kitchen.doorCode.id", None),
        ),
        ({"channels": {"pigeon": {}}}, "channels.pigeon", None),
        ({"channels": {"pigon": {}}}, "channels.pigon", "pigeon"),
        (
            {"agents": {"list": [{"id": "a"}, {"id": "b", "workspce": "x"}]}},
            *("agents.list.1.workspce", "workspace"),
        ),
        ({"agents": {"list": [{"id": "A!"}]}}, "agents.list.0", None),
        ({"agents": {"list": [{"id": "a"}, {"id": "a"}]}}, "agents.list", None),
        ({"tools": {"allow": ["a"], "alsoAllow": ["b"]}}, "tools.alsoAllow", None),
        (
            {"plugins": {"slots": {"memory": "note"}}},
            *("plugins.slots.memory", "notes"),
        ),
        (codex(pace="stedy"), "plugins.entries.codex.config.pace", "steady"),
    ],
)
def test_a_mistake_is_named_once_at_its_own_place(config, path, near, record):
    assert found(config, record) == [(path, near)]


def test_a_union_lists_every_form_and_no_message_repeats_a_value(record):
    config = {"kitchen": {"oven": "hunter2", "lamp": "hunter2", "menu": "hunter2"}}
    assert {each.problem for each in judge(config, record)} == {
        "must be true or false or an object",
        'must be "bright" or "dim"',
        "must be a URL",
    }


def test_what_the_record_does_not_know_is_listed_as_unchecked(record):
    config = {"plugins": {"entries": {"own": {"config": {"a": 1}}}}, "channels": {"pigon": {}}}
    places = [("plugins", "entries", "own", "config"), ("channels", "pigon")]
    assert (judge(config, record), [*unchecked(config, record)]) == ([], places)


def test_the_loaders_habits_count_only_where_the_release_showed_them(record):
    assert "ignores-context-budgets" not in record.traits
    config = {"agents": {"list": []}, "tools": {"allow": ["a"], "alsoAllow": ["b"]}}
    assert found(config, replace(record, traits=[])) == [("agents.list", None)]


def test_a_schema_may_refer_to_itself():
    tree = {"properties": {"size": {"type": "integer"}, "next": {"$ref": "#/$defs/tree"}}}
    schema = Schema(simplify({"$defs": {"tree": tree}, "$ref": "#/$defs/tree"}))
    (problem,) = schema.violations({"next": {"next": {"size": "large"}}})
    assert problem.path == ("next", "next", "size")
