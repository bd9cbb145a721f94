"""Detects unrendered templates."""

import re

from doctor.documents.problems import TEMPLATE
from doctor.documents.source import SourceFile
from doctor.findings import CannotRun, Location

TEMPLATE_SUFFIXES = {
    ".j2": "Jinja",
    ".jinja": "Jinja",
    ".jinja2": "Jinja",
    ".tpl": "Helm",
    ".tmpl": "Go",
    ".gotmpl": "Go",
    ".nix": "Nix",
}
_MARKERS = re.compile(
    r"(?P<Jinja_or_Helm>\{\{|\{%|\{#)"
    r"|(?P<ERB>(?<!<)<%)"
    r"|(?P<Nix>\b(?:builtins|lib|pkgs)\.\w|^\s*\{\s*\w+\s*,[^:]*\}\s*:"
    r"|=.*;\s*$|^\s*[\w.]+ = \{\s*$)"
    r"|(?P<shell_style>(?<![\"'$])\$\{\w+\}\s*(?:[,}\]]|$))"
)
_BARE_MARKER = re.compile(
    r"(?P<Jinja_or_Helm>\{[{%#])|(?P<ERB><%)|(?P<shell_style>(?<== )\$\{\w)"
    r"|\"[^\"\r\n{]*+\"|#.*"
)
_HINT = "Check what it renders, through 'codex-doctor validate -', and edit the template by hand."


def refuse_template_name(file: SourceFile) -> None:
    if kind := TEMPLATE_SUFFIXES.get(file.path.suffix.lower()):
        raise template_error(Location(file.name), kind)


def refuse_json5_template(file: SourceFile, offset: int) -> None:
    """Raise if JSON5 failed to parse at a template marker. Elsewhere one may be content."""
    start = max(file.line_start(offset), offset - 80)
    end = min(file.next_line_start(offset), offset + 200)
    line = re.sub(r"\"(?:[^\"\\]|\\.)*\"|//.*", '""', file.text[start:end])
    if marker := _MARKERS.search(line):
        raise template_error(file.locate(offset), str(marker.lastgroup).replace("_", " "))


def refuse_template_marker(file: SourceFile, start: int, end: int) -> None:
    """Raise if broken YAML or TOML has a template marker. Their parsers fail lines later."""
    for match in _BARE_MARKER.finditer(file.text, start, end):
        if match.lastgroup:
            raise template_error(file.locate(match.start()), match.lastgroup.replace("_", " "))


def template_error(location: Location, kind: str) -> CannotRun:
    message = f"This is an unrendered {kind} template, so its values are not known."
    return CannotRun(TEMPLATE.at(location, message, _HINT))
