"""A value written out as untidy YAML or TOML. Comments are numbered, so that each can be traced."""

import json
import re
import textwrap

from tests.support.documents import Writer


class _Untidy:
    def __init__(self, rng):
        self.rng = rng
        self.newline = rng.choice(["\n", "\n", "\r\n"])
        self.chatter = rng.choice([0, 0.1, 0.4])
        self.brackets = rng.choice([0, 0.1, 0.4])
        self.comments = 0

    def chance(self, odds):
        return self.rng.random() < odds

    def finish(self, lines):
        text = "\n".join(lines).replace("\n", self.newline)
        ending = "" if self.chance(0.3) and not self.needs_ending(text) else self.newline
        return "\ufeff" * self.chance(0.1) + text + ending

    def needs_ending(self, text):
        return False

    def note(self):
        self.comments += 1
        return f"# note{self.comments}. a: [b, 'c"

    def beside(self):
        return self.rng.choice([" ", "  "]) + self.note() if self.chance(self.chatter) else ""

    def between(self, indent):
        lines = []
        while self.chance(self.chatter):
            margin = self.rng.choice([indent, indent, indent, ""])
            lines.append("" if self.chance(0.3) else margin + self.note())
        return lines

    def bracketed(self, opener, members, closer, indent, is_broken):
        if not is_broken or not members:
            return opener + ", ".join(members) + closer
        lines = [opener + self.beside()]
        for number, member in enumerate(members, 1):
            comma = "," * (number < len(members) or self.chance(0.5))
            lines += [*self.between(indent), indent + member + comma + self.beside()]
        return "\n".join([*lines, *self.between(indent), indent + closer])


class YamlWriter(_Untidy):
    def __init__(self, rng):
        super().__init__(rng)
        self.step = " " * rng.choice([2, 2, 4])
        self.list_step = rng.choice([self.step, ""])

    def document(self, value):
        lines = self.block(value, "") if isinstance(value, dict) and value else [self.flow(value)]
        return self.finish([*self.between(""), *["---"] * self.chance(0.3), *lines])

    def needs_ending(self, text):
        return "|" in text

    def block(self, value, indent):
        lines = []
        members = value.items() if isinstance(value, dict) else ((None, item) for item in value)
        for key, item in members:
            label = indent + ("-" if key is None else f"{self.scalar(key)}:")
            lines += [*self.between(indent), *self.member(label, item, indent, key is None)]
        return lines + self.between(indent)

    def member(self, label, value, indent, is_item):
        if isinstance(value, dict | list) and value and not self.chance(self.brackets):
            step = "  " if is_item else self.step if isinstance(value, dict) else self.list_step
            lines = self.block(value, indent + step)
            if is_item and lines[0].strip()[:1] not in "#" and self.chance(0.8):
                return [f"{label} {lines[0].lstrip()}", *lines[1:]]
            return [label + self.beside(), *lines]
        if isinstance(value, str) and "\n" in value and self.chance(0.7):
            header = f"{label} |{'' if value[-1] == chr(10) else '-'}{self.beside()}"
            # A comment that is indented further would be part of the text.
            return [header, *(indent + " " * 12 + line for line in value.splitlines())]
        if value is None and self.chance(0.5):
            return [label + self.beside()]
        return [f"{label} {self.flow(value, indent + '  ')}{self.beside()}"]

    def flow(self, value, indent=" "):
        if isinstance(value, dict):
            members = [f"{self.scalar(k)}: {self.flow(v, indent)}" for k, v in value.items()]
            return self.bracketed("{ ", members, " }", indent, self.chance(0.3))
        if isinstance(value, list):
            items = [self.flow(item, indent) for item in value]
            return self.bracketed("[", items, "]", indent, self.chance(0.3))
        return self.scalar(value)

    def scalar(self, value):
        if not isinstance(value, str):
            return "1.0e+21" if value == 1e21 else json.dumps(value)
        if (
            re.fullmatch(r"[^\W\d][\w-]+", value)
            and value not in ("null", "true", "yes", "on", "off")
            and self.chance(0.8)
        ):
            return value
        if value.isprintable() and self.chance(0.5):
            return "'" + value.replace("'", "''") + "'"
        return without_nel(json.dumps(value, ensure_ascii=False))


class TomlWriter(_Untidy):
    def __init__(self, rng):
        super().__init__(rng)
        self.dots = rng.choice([0, 0.2, 0.7])

    def document(self, value):
        sections = []
        lines = self.pairs(value, (), (), sections)
        if not any(section[0].startswith("[[") for section in sections) and self.chance(0.3):
            self.rng.shuffle(sections)
        for header, *pairs in sections:
            lines += [*[""] * self.chance(0.8), *self.between(""), header + self.beside(), *pairs]
        return self.finish(lines)

    def pairs(self, table, path, prefix, sections):
        lines = []
        for key, value in table.items():
            keys, where = (*prefix, key), (*path, key)
            is_open = not self.chance(self.brackets)
            if is_open and isinstance(value, dict) and value and self.chance(self.dots):
                lines += self.pairs(value, where, keys, sections)
            elif is_open and isinstance(value, dict):
                self.section("[{}]", value, where, sections)
            elif is_open and isinstance(value, list) and {type(item) for item in value} == {dict}:
                for item in value:
                    self.section("[[{}]]", item, where, sections)
            else:
                lines += [*self.between(""), self.pair(keys, value) + self.beside()]
        return lines

    def section(self, form, table, path, sections):
        section = [form.format(self.dotted(path))]
        sections.append(section)
        at = len(sections) - 1
        section += self.pairs(table, path, (), sections)
        if table and len(section) == 1 and form == "[{}]" and self.chance(0.7):
            del sections[at]
        else:
            section += self.between("")

    def pair(self, keys, value):
        return f"{self.dotted(keys)} = {self.inline(value)}"

    def inline_pairs(self, table, prefix=()):
        for key, value in table.items():
            if isinstance(value, dict) and value and self.chance(self.dots):
                yield from self.inline_pairs(value, (*prefix, key))
            else:
                yield self.pair((*prefix, key), value)

    def inline(self, value):
        if isinstance(value, dict):
            return "{ " + ", ".join(self.inline_pairs(value)) + " }"
        if isinstance(value, list):
            return self.bracketed("[", list(map(self.inline, value)), "]", "  ", self.chance(0.3))
        if isinstance(value, str) and "\n" in value and self.newline == "\n" and self.chance(0.5):
            return f"'''\n{value}'''"
        return self.scalar(value)

    def dotted(self, keys):
        bare = (re.fullmatch(r"[\w-]+", key, re.A) and self.chance(0.9) for key in keys)
        return ".".join(k if b else self.scalar(k) for k, b in zip(keys, bare, strict=True))

    def scalar(self, value):
        if isinstance(value, str) and value.isprintable() and "'" not in value and self.chance(0.3):
            return f"'{value}'"
        return json.dumps(value, ensure_ascii=False)


def without_nel(quoted):
    """YAML parsers take U+0085 for the end of a line."""
    return quoted.replace("\x85", "\\u0085")


def without_nulls(value):
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [without_nulls(item) for item in value if item is not None]
    return value


def config_map(text, newline="\n"):
    """A ConfigMap that holds the text, between others' values."""
    block = textwrap.indent(text.removeprefix("\ufeff").rstrip(), "    ", lambda _: True)
    head = "kind: ConfigMap\ndata:\n  before: 1\n  openclaw.json: | # header\n"
    return head.replace("\n", newline) + block + "\n  after: |\n    2\n".replace("\n", newline)


def untidy_config_map(rng, value):
    writer = Writer(rng)
    return config_map(without_nel(writer.document(value)), writer.newline)
