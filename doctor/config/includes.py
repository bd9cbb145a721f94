"""Resolves `$include` by OpenClaw's rules.

Objects merge deeply and arrays concatenate. Later files win, and the directive's siblings come
last. Within one file a repeated key replaces the earlier one outright.
"""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from doctor.config.tree import Setting
from doctor.documents.problems import MAX_DEPTH, MAX_VALUES, TOO_LARGE, UNREADABLE
from doctor.documents.tree import Document, Node
from doctor.findings import CannotRun, Code, Severity

BAD_INCLUDE = Code(
    "file.include",
    Severity.ERROR,
    "An $include cannot be followed. It is malformed, missing, circular, too deep, hard-linked, "
    "or outside the config's folder.",
)

INCLUDE = "$include"
MAX_INCLUDE_BYTES = 2 * 1024 * 1024
_MAX_INCLUDE_DEPTH = 10
_MAX_PATH_LENGTH = 4096
# Ours, not OpenClaw's: a few small files that include each other many times can fill any memory.
_MAX_INCLUDES = 1000
_MAX_INCLUDED_CHARACTERS = 16 * 1024 * 1024


def resolve_includes(
    document: Document, roots: Sequence[Path], read: Callable[[Path], Document]
) -> Setting:
    """Merge a document with its includes, which may be in its own folder or in `roots`."""
    root = Setting(())
    root.definitions.append(document.root)
    resolver = _Resolver([document.file.path.parent, *roots], read)
    resolver.merge(root, document.root, (_absolute(document.file.path),))
    return root


def include_target(directive: Node) -> Path:
    return Path(os.path.normpath(directive.document.file.path.parent / directive.scalar))


class _Resolver:
    def __init__(self, roots: Sequence[Path], read: Callable[[Path], Document]) -> None:
        self.roots = roots
        self.read = read
        self.includes = self.characters = self.values = 0

    def merge(self, setting: Setting, node: Node, chain: tuple[Path, ...]) -> None:
        """Lay the node's value over whatever the setting holds so far."""
        if len(setting.path) > MAX_DEPTH:
            _fail(node, f"Includes nest values deeper than {MAX_DEPTH} levels.", code=TOO_LARGE)
        self.values += 1
        if self.values > MAX_VALUES:
            _fail(
                node,
                f"The config has more than the limit of {MAX_VALUES:,} values.",
                code=TOO_LARGE,
            )
        if node.kind != "object":
            _lay(setting, node)
            for item in node.children:
                self.merge(_define(setting, len(setting.children), [item]), item, chain)
            return

        spellings: dict[str | None, list[Node]] = {}
        for member in node.children:
            spellings.setdefault(member.key, []).append(member)
        if INCLUDE in spellings:
            included = Setting(setting.path)
            self.follow(included, spellings.pop(INCLUDE)[-1], chain, has_siblings=bool(spellings))
            for members in spellings.values():
                self.merge(_define(included, members[-1].key, members), members[-1], chain)
            if spellings or not included:
                included.bodies.append(node)
            _overlay(setting, included)
            return
        _lay(setting, node)
        for key, members in spellings.items():
            self.merge(_define(setting, key, members), members[-1], chain)

    def follow(
        self, setting: Setting, directive: Node, chain: tuple[Path, ...], has_siblings: bool
    ) -> None:
        for entry in directive.children if directive.kind == "array" else [directive]:
            if not isinstance(entry.scalar, str):
                _fail(entry, "$include takes a path or a list of paths.")
            document = self.open(entry, chain)
            document.file.included_at.add(
                tuple(key for key in setting.path if isinstance(key, str))
            )
            part = Setting(setting.path)
            self.merge(part, document.root, (*chain, _absolute(document.file.path)))
            _overlay(setting, part)
        if has_siblings and setting.kind not in ("object", None):
            _fail(directive, "Keys beside $include need the included value to be an object.")

    def open(self, entry: Node, chain: tuple[Path, ...]) -> Document:
        path = include_target(entry)
        if re.search("[\0\ud800-\udfff]", entry.scalar):
            _fail(entry, "The path holds a character that no file name can.")
        absolute = _absolute(path)
        if max(len(entry.scalar), len(str(absolute))) >= _MAX_PATH_LENGTH:
            _fail(entry, f"The path reaches the limit of {_MAX_PATH_LENGTH} characters.")
        for view in (_absolute, _real):
            if not any(view(path).is_relative_to(view(root)) for root in self.roots):
                hint = "Move it beside the config, or name its folder in OPENCLAW_INCLUDE_ROOTS."
                _fail(entry, "The included file is outside the config's folder.", hint)
        if absolute in chain:
            circle = " -> ".join(step.name for step in (*chain[chain.index(absolute) :], absolute))
            _fail(entry, f"The includes form a cycle: {circle}.")
        if len(chain) > _MAX_INCLUDE_DEPTH:
            _fail(entry, f"Includes are nested deeper than the limit of {_MAX_INCLUDE_DEPTH}.")
        try:
            document = self.read(path)
        except CannotRun as error:
            if error.finding.code != UNREADABLE or error.finding.location.line:
                raise
            # What was meant as a path may be a URL with a password.
            name = "the file" if re.search("://|[?=]", entry.scalar) else str(path)
            _fail(entry, error.finding.message.replace("the file", name, 1), error.finding.hint)
        self.includes += 1
        self.characters += len(document.file.text)
        if self.includes > _MAX_INCLUDES or self.characters > _MAX_INCLUDED_CHARACTERS:
            limit = f"{_MAX_INCLUDES} files and {_MAX_INCLUDED_CHARACTERS >> 20} MiB in all"
            _fail(entry, f"The config includes more than the limit of {limit}.", code=TOO_LARGE)
        return document


def _lay(setting: Setting, body: Node) -> None:
    if setting.bodies and (body.kind == "scalar" or body.kind != setting.kind):
        setting.bodies, setting.children = [], {}
    setting.bodies.append(body)


def _define(parent: Setting, key: str | int | None, members: list[Node]) -> Setting:
    assert key is not None
    child = parent.children.get(key)
    if child is None:
        child = parent.children[key] = Setting((*parent.path, key))
    child.definitions += members
    return child


def _overlay(setting: Setting, later: Setting) -> None:
    """Merge a value that was resolved by itself, as OpenClaw resolves each included file."""
    for body in later.bodies:
        _lay(setting, body)
    for key, child in later.children.items():
        place = len(setting.children) if later.kind == "array" else key
        _overlay(_define(setting, place, child.definitions), child)


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _fail(node: Node, message: str, hint: str | None = None, code: Code = BAD_INCLUDE) -> NoReturn:
    raise CannotRun(code.at(node.document.file.locate(node.key_start), message, hint))
