"""Checks that Codex's `config.toml` can be read, and is TOML."""

import os
import re
import tomllib
from pathlib import Path

from doctor.documents.source import BOM, SourceFile, read_file
from doctor.findings import CannotRun, Code, Finding, Location, Severity
from doctor.probes.quoting import quoted

BROKEN = Code(
    "codex-config.broken", Severity.ERROR, "Codex cannot use its config.toml. No chat can start."
)

CONSEQUENCE = "Until it is corrected, no chat or Codex session can start in this home."
_POSITION = re.compile(r" at line \d+ col \d+$")
_REPEAT = re.compile(r"(?:twice|overwrite|redefine|Duplicate|mutate).*line (\d+),")
_WINDOWS_PATH = re.compile(r'"(?:[A-Za-z]:|\.{1,2}|%\w+%)?\\')


def check_codex_config(home: Path) -> Finding | None:
    path = home / "config.toml"
    if not os.path.lexists(path):
        return None
    try:
        text = read_file(path).text
    except CannotRun as error:
        message = f"{str(error).replace('OpenClaw', 'Codex')} {CONSEQUENCE}"
        return BROKEN.at(error.finding.location, message, "Make it a readable UTF-8 file.")
    # tomlkit rejects a BOM, which Codex accepts, and counts lines rightly only with plain breaks.
    text = re.sub("[\x85\u2028\u2029]", "?", text.removeprefix(BOM).replace("\r\n", "\n"))
    return _check_syntax(SourceFile(path, text))


def _check_syntax(source: SourceFile) -> Finding | None:
    try:
        tomllib.loads(source.text)
    except (ValueError, RecursionError) as error:
        repeat = _REPEAT.search(str(error))
    else:
        return None

    # Only tomlkit knows TOML 1.1, as Codex does, so the verdict is its own. It notices a repeat
    # only at the end of the table, though, where tomllib names the line.
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        tomlkit.parse(source.text)
    except (TOMLKitError, RecursionError) as error:
        cause = quoted(_POSITION.sub("", str(error)))
        line, column = getattr(error, "line", None), getattr(error, "col", 0)
    else:
        return None
    if repeat:
        line, column = int(repeat[1]), 0
    place, hint = Location(source.name), "Correct it, then run codex-doctor again."
    if line:
        lines = source.text.split("\n")
        line = min(line, len(lines))
        place = source.locate(sum(len(each) + 1 for each in lines[: line - 1]) + column)
        if _WINDOWS_PATH.search(lines[line - 1]) and not repeat:
            hint = r"Write a Windows path in single quotes, as in 'C:\Users\me'."
    if repeat or "already exists" in cause:
        hint = "A table or key may stand only once. Merge this one into the first."
    return BROKEN.at(place, f"This is not valid TOML: {cause}. {CONSEQUENCE}", hint)
