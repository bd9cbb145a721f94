"""Checks that Codex's index of sessions points into the home that it belongs to.

The index holds absolute paths, and Codex does not correct them when a home is moved or copied. Its
API hides the entries that lead nowhere, so the database is read directly. It is never written.
"""

import os
import re
import shlex
import sqlite3
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from doctor.config.environment import Environment
from doctor.config.load import Config
from doctor.documents.source import BOM, read_file
from doctor.findings import CannotRun, Code, Finding, Location, Severity
from doctor.probes.context import Context
from doctor.probes.home import homes_in_use
from doctor.probes.outcome import Outcome
from doctor.probes.waiting import in_thread
from doctor.report.text import counted
from doctor.runtime.app_server.errors import AppServerError

MOVED = Code("index.home-moved", Severity.ERROR, "A moved home's index has old paths.")
COPIED = Code("index.home-copied", Severity.ERROR, "A copied home uses the original's sessions.")
SHARED = Code("index.other-home", Severity.WARNING, "Indexed sessions are in another home.")
UNREADABLE = Code("index.unreadable", Severity.WARNING, "Codex's index could not be checked.")

_ROLLOUT = re.compile(r"(?P<home>.*[/\\])(?P<name>(?:archived_)?sessions[/\\].*)", re.S)
_DATABASE = re.compile(r"state_(\d+)\.sqlite")


async def probe_session_index(context: Context) -> Outcome:
    if not isinstance(context.supervision, str):
        # Codex builds or upgrades the index as it starts, and a reader could get in its way.
        with suppress(AppServerError):
            await context.pool.client(context.supervision, timeout=context.seconds)
    return await in_thread(partial(_check_homes, context.config))


def _check_homes(config: Config) -> Outcome:
    total, findings = 0, list[Finding]()
    for home in homes_in_use(config):
        if database := _find_database(home, config.environment):
            try:
                count, paths = _read_index(database, home)
            except sqlite3.Error as error:
                message = f"Codex's index of sessions could not be read: {error}."
                hint = "Run 'codex doctor', which checks Codex's own databases."
                findings.append(UNREADABLE.at(Location(str(database)), message, hint))
            else:
                total += count
                findings += _check_paths(home, database, paths)
    if not total:
        return Outcome("unknown" if findings else "no sessions yet", findings, skipped=True)
    return Outcome(f"{counted(total, 'session')} indexed", findings)


def _find_database(home: Path, environment: Environment) -> Path | None:
    chosen = None
    with suppress(CannotRun, ValueError, RecursionError):
        settings = tomllib.loads(read_file(home / "config.toml").text.removeprefix(BOM))
        chosen = settings.get("sqlite_home")
    if isinstance(chosen, str):
        folder = environment.user_home / chosen[2:] if chosen.startswith("~/") else home / chosen
    else:
        folder = environment.cwd / (environment.get("CODEX_SQLITE_HOME") or home)
    found = (_DATABASE.fullmatch(path.name) for path in folder.glob("state_*.sqlite"))
    newest = max(filter(None, found), key=lambda match: int(match[1]), default=None)
    return folder / newest[0] if newest else None


def _read_index(database: Path, home: Path) -> tuple[int, list[str]]:
    """The number of sessions, and the paths of those that are not plainly in the home."""
    # Even a reader creates the write-ahead log, unless it is told that the file cannot change.
    mode = "mode=ro" if os.path.lexists(f"{database}-wal") else "immutable=1"
    with closing(sqlite3.connect(f"{database.as_uri()}?{mode}", uri=True)) as connection:
        ((count,),) = connection.execute("SELECT count(*) FROM threads")
        # As bytes, since a home's name need not be UTF-8.
        own = os.fsencode(home / "sessions") + os.sep.encode()
        query = "SELECT rollout_path FROM threads WHERE instr(CAST(rollout_path AS BLOB), ?) != 1"
        return count, [str(path) for (path,) in connection.execute(query, [own])]


def _check_paths(home: Path, database: Path, paths: list[str]) -> Iterator[Finding]:
    by_home = defaultdict[str, list[str]](list)
    for match in filter(None, map(_ROLLOUT.fullmatch, paths)):
        by_home[match["home"]].append(match["name"])
    place = Location(str(database))
    for old, names in by_home.items():
        if os.path.realpath(f"{old}sessions") == os.path.realpath(home / "sessions"):
            continue
        here = [name for name in names if os.access(home / name.replace("\\", "/"), os.F_OK)]
        there = [name for name in names if os.access(old + name, os.F_OK)]
        command = _repair_command(database, old, home)
        hint = f"Close every Codex that uses this home, then run: {command}"
        if here and not there:
            message = (
                f"The Codex home {home} was moved from {old[:-1]}. Codex's index has the old paths "
                f"of {counted(len(here), 'session')}, which cannot be listed, read or continued."
            )
            yield MOVED.at(place, message, hint)
        elif here:
            message = (
                f"The Codex home {home} is a copy of {old[:-1]}. Codex's index has the original's "
                f"paths of {counted(len(here), 'session')}, which cannot be archived or "
                "continued here."
            )
            yield COPIED.at(place, message, hint)
        elif there:
            message = (
                f"Codex's index for {home} lists {counted(len(there), 'session')} of another home, "
                f"{old[:-1]}, which cannot be archived or continued here."
            )
            yield SHARED.at(place, message, "Use that home for them: set CODEX_HOME to it.")


def _repair_command(database: Path, old: str, home: Path) -> str:
    before, after = (path.replace("'", "''") for path in (old, f"{home}{os.sep}"))
    rest = f"substr(rollout_path, {len(old) + 1})"
    if old[-1] != os.sep:
        rest = f"replace({rest}, '{old[-1]}', '{os.sep}')"
    update = (
        f"UPDATE threads SET rollout_path = '{after}' || {rest} "
        f"WHERE instr(rollout_path, '{before}sessions') = 1 "
        f"OR instr(rollout_path, '{before}archived_sessions') = 1"
    )
    # Double quotes read better, and are safe unless a shell would expand something in them.
    argument = shlex.quote(update) if re.search(r'["$`\\!]', update) else f'"{update}"'
    return f"sqlite3 {shlex.quote(str(database))} {argument}"
