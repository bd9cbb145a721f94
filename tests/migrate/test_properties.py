"""What must hold for any config, tried on seeded random ones."""

import json
import random
import re
from collections import Counter
from itertools import product
from pathlib import Path

import pyjson5
import pytest

from doctor.config.environment import Environment
from doctor.config.load import load_file, load_source
from doctor.config.plugins import POLICIES, TOOL_NAMES
from doctor.documents.json5 import parse_json5
from doctor.documents.source import SourceFile
from doctor.editing import saving
from doctor.findings import Refusal
from doctor.migrate.engine import make_plan
from doctor.migrate.notes import WOULD_WIDEN
from doctor.migrate.releases.table import all_migrations
from doctor.migrate.supervisor.migration import SUPERVISOR
from tests.support.cases import snapshot
from tests.support.documents import LEGACY, Writer, any_config, any_value

BATCHES = pytest.mark.parametrize("batch", range(8))
ENVIRONMENT = Environment({"HOME": "/nowhere"}, Path("/nowhere"))


def generators(batch, size):
    return (random.Random(batch * 10_000 + number) for number in range(size))


def load(text):
    return load_source(SourceFile(Path("openclaw.json"), text), ENVIRONMENT)


def revised(loaded, rules):
    try:
        return make_plan(loaded, rules).revision
    except Refusal as refusal:
        assert refusal.finding.code == WOULD_WIDEN, loaded.source.text
        return None


def decode(text):
    return pyjson5.loads(text.removeprefix("\ufeff"))


def notes(*texts):
    return Counter(re.findall(r"note\d+\.", "".join(texts)))


def as_loaded(entries):
    """The legacy entry as OpenClaw's loader folds its spellings."""
    folded = {}
    for entry in (entry for key, entry in entries.items() if key.lower() == LEGACY):
        if entry is None:
            folded = {}
            continue
        if isinstance(entry.get("enabled"), bool):
            folded["enabled"] = entry["enabled"]
        if "config" in entry:
            folded["config"] = entry["config"]
    return folded


def access(config):
    """What agents may do and on which server, worked out without the product's code."""
    plugins = config["plugins"]

    def named(names):
        return {name.strip().lower() for name in names}

    def loads(plugin):
        allow = named(plugins.get("allow", []))
        return plugin not in named(plugins.get("deny", [])) and (not allow or plugin in allow)

    legacy, codex = as_loaded(plugins["entries"]), plugins["entries"].get("codex") or {}
    canonical = (codex.get("config") or {}).get("supervision") or {}
    denied = named(config.get("tools", {}).get("deny", []))
    granted = set()
    for settings, is_on in (
        (legacy.get("config", {}), legacy.get("enabled") is True and loads(LEGACY)),
        (
            canonical,
            canonical.get("enabled") is True
            and codex.get("enabled") is not False
            and loads("codex"),
        ),
    ):
        servers = {each["args"][0] for each in settings.get("endpoints", [])} or {"default"}
        if is_on:
            granted.add(("tools", None))
            granted |= set(product((p for p in POLICIES if settings.get(p) is True), servers))
    explicit = {key for key, value in canonical.items() if value is True}
    return granted, explicit, LEGACY in denied or set(TOOL_NAMES) <= denied


def assert_no_wider(before, after):
    (had, explicit, was_denied), (has, _, is_denied) = access(before), access(after)
    assert {right for right, _ in has - had} <= (explicit if had else set())
    assert is_denied >= was_denied


@BATCHES
def test_values_agree_with_pyjson5(batch):
    for rng in generators(batch, 100):
        value = any_value(rng)
        text = Writer(rng).document(value)
        assert parse_json5(SourceFile(Path(), text)).root.value == decode(text) == value


@BATCHES
def test_migration_keeps_comments_and_other_bytes_settles_and_never_widens(batch):
    for rng in generators(batch, 100):
        config, writer = any_config(rng, respelt=True), Writer(rng)
        text, rules = writer.document(config), rng.choice([[SUPERVISOR], all_migrations()])
        loaded = load(text)
        if not (revision := revised(loaded, rules)):
            continue
        new = revision.after.source.text

        assert notes(new) == notes(text)
        assert decode(new) == revision.after.configs[0].root.written
        assert not make_plan(load(new), rules).revision.steps
        assert_no_wider(config, decode(new))
        if writer.strict:
            json.loads(new)
        if writer.newline in text:
            assert set(re.findall(r"\r\n|\r|\n", new)) <= {writer.newline}
        assert new.count("\ufeff") == text.count("\ufeff")
        root = loaded.configs[0].root
        for setting in (root / "gateway", root / "plugins" / "entries" / "slack"):
            for node in setting.definitions:
                assert text[node.key_start : node.end] in new
        assert new.endswith(text[(root / "plugins").bodies[0].end :])


def split(rng, value, folder, writer):
    """Moves random parts of the value into included files."""
    if not isinstance(value, dict):
        return value
    value = {key: split(rng, item, folder, writer) for key, item in value.items()}
    if rng.random() > 0.25:
        return value
    parts = [{} for _ in range(rng.randrange(2, 4))]
    for key, item in value.items():
        rng.choice(parts)[key] = item
    names = []
    for part in parts[1:]:
        names.append(f"{len(list(folder.iterdir()))}.json5")
        other = Writer(rng)
        other.comments = writer.comments
        (folder / names[-1]).write_bytes(other.document(part).encode())
        writer.comments = other.comments
    return {"$include": names if len(names) > 1 else names[0], **parts[0]}


@BATCHES
def test_with_includes_the_result_is_the_same_every_step_is_safe_and_undo_restores(batch, tmp_path):
    for number, rng in enumerate(generators(batch, 25)):
        config, writer = any_config(rng), Writer(rng)
        folder = tmp_path / str(number)
        folder.mkdir()
        path = folder / "openclaw.json"
        path.write_bytes(writer.document(split(rng, config, folder, writer)).encode())
        original, loaded = snapshot(folder), load_file(path, ENVIRONMENT)
        if not (revision := revised(loaded, all_migrations())):
            continue
        whole = revised(load(json.dumps(config)), all_migrations()).after.configs[0].root.written

        assert revision.after.configs[0].root.written == whole
        for done in range(1, len(revision.steps) + 1):
            state = loaded.reread(dict(revision.steps[:done]))
            value = state.configs[0].root.written
            assert_no_wider(config, value)
            entries = value["plugins"]["entries"]
            has_old = entries.get(LEGACY) == config["plugins"]["entries"][LEGACY]
            assert has_old or supervision_of(value) == supervision_of(whole)

        saving.save(revision)
        texts = [
            [data.decode() for data in files.values()] for files in (original, snapshot(folder))
        ]
        assert notes(*texts[1]).keys() == notes(*texts[0]).keys()
        saving.undo(path, ENVIRONMENT)
        assert snapshot(folder, backups=True) == original


def supervision_of(config):
    return config["plugins"]["entries"]["codex"]["config"]["supervision"]
