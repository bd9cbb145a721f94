"""A release's own verdict on the config in a scratch home."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from doctor.targets.plugins import read_object
from doctor.targets.scratch import Scratch
from doctor.targets.values import KeyPath, at

_VALIDATE = ("config", "validate", "--json")


class Reason(NamedTuple):
    """Why the release rejects a config, in its own words."""

    path: KeyPath
    message: str


def ask_verdict(scratch: Scratch, variables: Mapping[str, str] | None = None) -> list[Reason]:
    """The release's reasons against the config: none if valid. An unclear answer is a crash."""
    config = read_object(scratch.config)
    output = scratch.run(*_VALIDATE, variables=variables)
    answer = output.json
    if at(answer, "valid") is True and output.exit_code == 0:
        return []
    if at(answer, "valid") is not False or not at(answer, "issues"):
        raise scratch.crash(_VALIDATE, output)
    return [
        Reason(path, message.replace(str(scratch.home), "~"))
        for path, message in reasons_in(answer, config)
    ]


def reasons_in(answer: Any, config: Any) -> list[Reason]:
    """The issues in an answer of `openclaw config validate --json`."""
    return [
        reason
        for issue in at(answer, "issues") or ()
        for reason in _reasons(
            key_path(str(at(issue, "path") or ""), config), str(at(issue, "message"))
        )
    ]


def key_path(dotted: str, config: Any) -> KeyPath:
    """Split one of OpenClaw's dotted paths, in which a key may have dots of its own."""
    rest = re.sub(r"\[(\d+)\]", r".\1", dotted.removeprefix("<root>"))
    path: list[str | int] = []
    while rest:
        key: str | int = rest.partition(".")[0]
        if isinstance(config, list) and str(key).isdecimal():
            key = int(key)
        elif isinstance(config, dict):
            fitting = (name for name in config if f"{rest}.".startswith(f"{name}."))
            key = max(fitting, key=len, default=str(key))
        rest = rest[len(str(key)) + 1 :]
        path.append(key)
        config = at(config, key)
        # The loader reads a list of agents as entries by id, and speaks of those.
        if path == ["agents"] and rest.startswith("entries.") and not at(config, "entries"):
            _, name, *inner = rest.split(".")
            ids = [at(agent, "id") for agent in at(config, "list") or ()]
            if name in ids:
                rest = ".".join(["list", str(ids.index(name)), *inner])
    return tuple(path)


def _reasons(path: KeyPath, message: str) -> Iterator[Reason]:
    """It names the object that holds unknown keys. The keys themselves have the lines."""
    if re.fullmatch(r'Unrecognized keys?: "[^"]*"(, "[^"]*")*', message):
        for key in re.findall(r'"([^"]*)"', message):
            yield Reason((*path, key), "Unrecognized key")
    else:
        yield Reason(path, message)
