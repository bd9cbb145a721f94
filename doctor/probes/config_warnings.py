"""Turns what Codex says about its `config.toml` into findings."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from doctor.documents.masking import show_name
from doctor.documents.source import read_file
from doctor.documents.tree import Node
from doctor.findings import Code, DoctorError, Finding, Location, Severity
from doctor.probes.quoting import quoted

IGNORED_KEY = Code(
    "codex-config.ignored-key", Severity.WARNING, "Codex ignores a key in its config.toml."
)
OTHER_WARNING = Code("codex-config.warning", Severity.WARNING, "Codex warns about its own setup.")

_IGNORED = re.compile(r"^ .*? \((?P<file>.*)\): `(?P<key>.*)` is ignored\.(?P<advice>.*)$", re.M)
_UNNAMED = re.compile(r"and (\d+) more ignored")
# The first has a finding of its own. The second needs no action.
_PASSED_OVER = ("Invalid configuration", "will use the bundled bubblewrap")


def check_warnings(
    warnings: Sequence[str], settings: Mapping[str, Any], file: Path
) -> Iterator[Finding]:
    """Report each warning. `settings`, those in effect, have every top-level key Codex knows."""
    for warning in dict.fromkeys(warnings):
        if _IGNORED.search(warning):
            yield from _ignored_keys(warning, settings, file)
        elif not any(words in warning for words in _PASSED_OVER):
            yield OTHER_WARNING.at(Location(str(file)), f"Codex warns: {quoted(warning)}.")


def _ignored_keys(warning: str, settings: Mapping[str, Any], file: Path) -> Iterator[Finding]:
    named = {(Path(m["file"]), m["key"]): m["advice"] for m in _IGNORED.finditer(warning)}
    total = len(named) + sum(map(int, _UNNAMED.findall(warning)))
    # Codex names three and counts the rest.
    if total > len(named) and (root := _parse(file)):
        keys = {key for _, key in named}
        unknown = [str(c.key) for c in root.children if c.key not in settings and c.key not in keys]
        if len(named) + len(unknown) <= total:
            named |= {(file, key): "" for key in unknown}
    for (path, key), advice in named.items():
        place = locate_key(path, key)
        # A server that has run for a while still warns of a key that has been corrected since.
        if place:
            message = f"Codex does not know {show_name(key)}, and ignores it."
            yield IGNORED_KEY.at(place, message, quoted(advice) or _suggestion(key, settings))
    if total > len(named):
        message = f"Codex ignores {total - len(named)} more, which it does not name."
        yield IGNORED_KEY.at(Location(str(file)), message, "Correct the others, and run again.")


def locate_key(file: Path, dotted: str) -> Location | None:
    """Where a key is. None if the file lacks it, and just the file if we cannot parse it."""
    if not (root := _parse(file)):
        return Location(str(file))
    node = _find(root, dotted)
    return node.document.file.locate(node.key_start) if node else None


def _parse(path: Path) -> Node | None:
    # It needs tomlkit, which is slow to import.
    from doctor.documents.toml.parser import parse_toml

    try:
        document = parse_toml(read_file(path))
    except DoctorError:
        return None
    # A line of a parsed file is shown with only its values masked.
    document.file.documents = [document]
    return document.root


def _find(table: Node, dotted: str) -> Node | None:
    """Follow a dotted name whose keys may have dots of their own."""
    for child in table.children:
        key = str(child.index) if child.key is None else child.key
        if dotted == key:
            return child
        if dotted.startswith(f"{key}.") and (found := _find(child, dotted[len(key) + 1 :])):
            return found
    return None


def _suggestion(dotted: str, settings: Any) -> str:
    *tables, key = dotted.split(".")
    for table in tables:
        settings = settings.get(table) if isinstance(settings, dict) else None
    known = [name for name in settings if name != key] if isinstance(settings, dict) else []
    if near := get_close_matches(key, known, 1, 0.75):
        return f"Did you mean {show_name(near[0])}?"
    return "Correct its spelling or its table, or remove it."
