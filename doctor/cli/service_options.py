"""`--service`, which `serve` and `node` share."""

import json
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from doctor.cli.streams import note_change
from doctor.report.terminal import Terminal

# The token goes into the service's private file, and the profile into its variables.
_LEFT_OUT = ("service", "service_variables", "token", "profile", "as_json")


class Action(StrEnum):
    INSTALL = "install"
    SHOW = "show"
    REMOVE = "remove"


def _load_variables(path: Path | None) -> Path | None:
    if path:
        from doctor.operations.service import saved_variables

        os.environ.update(saved_variables(Path(path)))
    return path


ServiceOption = Annotated[
    Action | None,
    typer.Option(
        "--service",
        help="Instead, install this command with its options as a user service, or show or "
        "remove that service.",
    ),
]
# Only a service's unit gives it. Eager, so that other options find their variables set.
ServiceVariablesOption = Annotated[
    Path | None,
    typer.Option(
        "--service-variables", hidden=True, readable=False, is_eager=True, callback=_load_variables
    ),
]


def manage_service(context: typer.Context, action: Action) -> NoReturn:
    """Act on the service of the command in `context`, print the outcome and exit."""
    from doctor.cli.render.service import print_service, service_json
    from doctor.config.environment import Environment
    from doctor.operations.service import UserService

    given = context.params
    service = UserService(str(context.info_name), Environment.current(given["profile"]))
    if action is Action.INSTALL:
        config = Path(given["config"]).absolute() if given["config"] else None
        state = service.install(_options_given(context), given["token"], config)
        note_change(f"{state.path} was written.")
    elif action is Action.REMOVE:
        state = service.remove()
        note_change(f"{state.name} is not installed now.")
    else:
        state = service.show()
    if given.get("as_json"):
        print(json.dumps(service_json(state), indent=2))
    else:
        print_service(Terminal(sys.stdout), action, state)
    raise typer.Exit(1 if state.problem else 0)


def _options_given(context: typer.Context) -> list[str]:
    """Rebuild the command line from Typer's own record, so that no option can be forgotten."""
    words = []
    for option in context.command.params:
        value = context.params.get(option.name or "")
        if option.name in _LEFT_OUT or value is None or value == option.default:
            continue
        if option.type.name == "path":
            value = Path(value).absolute()
        words.append(option.opts[0] if value is True else f"{option.opts[0]}={value}")
    return words
