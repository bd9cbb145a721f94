"""`codex-doctor chat`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from doctor.cli.completion import completing
from doctor.cli.gateway_options import (
    ACTION_TIMEOUT_MS,
    ExpectFinalOption,
    TimeoutOption,
    TokenOption,
    UrlOption,
)
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.runtime.client.route import Route

NEW = "new"


def chat(
    key: Annotated[
        str,
        typer.Argument(
            help=f"A key from codex-doctor continue or chats, '{NEW}' or 'main'.",
            autocompletion=completing("chats"),
        ),
    ],
    message: Annotated[
        str | None,
        typer.Argument(help="Run one turn and print the reply. '-' reads it from standard input."),
    ] = None,
    cwd: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder that a new chat works in.")
    ] = None,
    idempotency_key: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Repeated with the same ID, a message runs only once."),
    ] = None,
    take_over: Annotated[
        bool,
        typer.Option(
            "--take-over", help="Take the chat's approvals from the client that holds them."
        ),
    ] = False,
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    expect_final: ExpectFinalOption = False,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Talk in a chat: interactively, or for one turn. Approvals are asked at the terminal."""
    from doctor.cli.chat.conversation import Conversation
    from doctor.cli.chat.display import Display
    from doctor.operations.chats import new_chat
    from doctor.runtime.chats.slash import is_command
    from doctor.runtime.client.link import Link, run_linked

    if cwd and key != NEW:
        raise typer.BadParameter(f"--cwd goes with '{NEW}'. Other chats have their folder.")
    if message is None and (as_json or idempotency_key):
        raise typer.BadParameter("--json and --idempotency-key need a message.")
    if idempotency_key and key == NEW:
        raise typer.BadParameter(f"An idempotency key holds within one chat, so not for '{NEW}'.")
    if message == "-":
        message = sys.stdin.buffer.read().decode("utf-8-sig", "replace")
    if message is not None and not message.strip():
        raise typer.BadParameter("The message is empty.")
    display = Display(as_json=as_json)
    conversation = Conversation(display, patience=timeout / 1000, take_over=take_over)

    async def talk(link: Link) -> None:
        chosen = key
        if key == NEW:
            chosen = await new_chat(link, cwd)
            display.note(f"New chat: {chosen}")
        if message is None:
            await conversation.interact(link, chosen)
        else:
            await conversation.one_turn(link, chosen, message, idempotency_key)

    # Holding this scope tells the gateway that somebody is there, and a pipe is nobody.
    approves = take_over or sys.stdin.isatty() or is_command(message or "")
    scopes = ["operator.write", *(["operator.approvals"] if approves else [])]
    route = Route(url, token, timeout, config, profile)
    run_linked(route, talk, scopes=scopes, on_event=conversation.on_event)
