"""Prints the commands, flags and Python API of whichever codex-doctor this Python has."""

import dataclasses
import inspect
import json

import typer

from doctor import api
from doctor.cli.app import build_app


def commands(command, path="codex-doctor"):
    yield path
    for position, parameter in enumerate(command.params):
        for name in parameter.opts:
            is_option = name.startswith("-")
            kind = "flag" if getattr(parameter, "is_flag", False) else "value"
            yield f"{path} {name} {kind}" if is_option else f"{path} argument {position}"
    for name in command.list_commands(None) if hasattr(command, "list_commands") else ():
        yield from commands(command.get_command(None, name), f"{path} {name}")


def python_api():
    for name in api.__all__:
        member = getattr(api, name)
        if dataclasses.is_dataclass(member):
            yield from (f"{name}.{field.name}" for field in dataclasses.fields(member))
            continue
        for position, each in enumerate(inspect.signature(member).parameters.values()):
            place = "*" if each.kind is each.KEYWORD_ONLY else position
            yield f"{name}({place}, {each.name}={each.default!r})"


if __name__ == "__main__":
    print(json.dumps([*commands(typer.main.get_command(build_app())), *python_api()]))
