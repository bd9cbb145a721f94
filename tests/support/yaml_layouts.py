"""Random configs in the rarer layouts of YAML 1.2: wrapped brackets, tabs and block strings."""

import json
import random
from pathlib import Path

from doctor.config.environment import Environment
from doctor.config.load import load_source
from doctor.documents.source import SourceFile
from doctor.findings import Refusal
from doctor.migrate.engine import make_plan
from doctor.migrate.releases.table import all_migrations
from tests.support.documents import any_config
from tests.support.wrappers import YamlWriter

ENVIRONMENT = Environment({"HOME": "/nowhere"}, Path("/nowhere"))
TEXTS = ["a\n", "a\n\n", "a\nb", "a\n b\n\n\n"]


class RareYamlWriter(YamlWriter):
    def __init__(self, rng):
        super().__init__(rng)
        self.brackets = rng.choice([0, 0.3, 0.6])
        self.tabs = rng.choice([0, 0.3])
        self.wraps = rng.choice([0.1, 0.4])

    def blank(self):
        return self.rng.choice(["\t", " \t", "\t "]) if self.chance(self.tabs) else " "

    def beside(self):
        if self.chance(self.chatter):
            return self.blank() + self.note()
        return "\t" * self.chance(self.tabs)

    def between(self, indent):
        # A blank line here might follow a string that keeps it.
        lines = super().between(indent)
        return lines if any(lines[:1]) else []

    def member(self, label, value, indent, is_item):
        if isinstance(value, str) and "\n" in value:
            chomping = "+" if value.endswith("\n\n") else "" if value.endswith("\n") else "-"
            lines = [line and indent + " " * 12 + line for line in value.splitlines()]
            return [f"{label}{self.blank()}|{chomping}{self.beside()}", *lines]
        if isinstance(value, dict | list) and value and not self.chance(self.brackets):
            step = "  " if is_item else self.step if isinstance(value, dict) else self.list_step
            lines = self.block(value, indent + step)
            if is_item and lines[0].strip()[:1] not in "#":
                return [f"{label} {lines[0].lstrip()}", *lines[1:]]
            return [label + self.beside(), *lines]
        gap = f"\n{indent} " + self.blank() if self.chance(0.05) else self.blank()
        line = f"{label}{gap}{self.flow(value, indent + ' ')}{self.beside()}"
        return [line, *["\t"] * self.chance(self.tabs / 4)]

    def bracketed(self, opener, members, closer, indent, is_broken):
        def gap():
            if self.chance(self.wraps):
                return self.beside() + "\n" + indent + " " * self.rng.choice([0, 1, 1, 3])
            return self.rng.choice(["", self.blank()])

        inside = ",".join(gap() + member for member in members)
        return opener.strip() + inside + gap() + closer.strip()


def with_texts(rng, value):
    """Puts strings of several lines last in some objects, where edits meet them."""
    if not isinstance(value, dict):
        return value
    value = {key: with_texts(rng, item) for key, item in value.items()}
    for key, inner in (("appServer", "command"), ("slack", "prompt")):
        if isinstance(value.get(key), dict):
            value[key][inner] = rng.choice(TEXTS)
    for endpoint in value.get("endpoints", [])[-1:]:
        endpoint["command"] = rng.choice(TEXTS)
    return value


def migrated(name, text, at=None):
    loaded = load_source(SourceFile(Path(name), text), ENVIRONMENT, at)
    return make_plan(loaded, all_migrations()).revision.after.source.text


def layouts(count):
    """Each config's value, its text, and both after a migration. The value migrates as JSON."""
    for rng in map(random.Random, range(count)):
        config = with_texts(rng, any_config(rng))
        try:
            expected = json.loads(migrated("openclaw.json", json.dumps(config)))
        except Refusal:
            continue
        at = "."
        if rng.random() < 0.3:
            at = "items.0.config"
            config, expected = ({"items": [{"config": each}]} for each in (config, expected))
        text = RareYamlWriter(rng).document(config).removeprefix("\ufeff")
        yield config, text, expected, migrated("a.yaml", text, at)
