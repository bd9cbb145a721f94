"""`codex-doctor chat`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from doctor.cli.gateway_options import (
    ACTION_TIMEOUT_MS,
    ExpectFinalOption,
    Target,
    TimeoutOption,
    TokenOption,
    UrlOption,
)
from doctor.cli.options import ConfigOption, JsonOption, ProfileOption

NEW = "new"


def chat(
    key: Annotated[
        str, typer.Argument(help=f"A key from codex-doctor continue or chats, '{NEW}' or 'main'.")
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
    as_json: JsonOption = False,
    url: UrlOption = None,
    token: TokenOption = None,
    timeout: TimeoutOption = ACTION_TIMEOUT_MS,
    expect_final: ExpectFinalOption = False,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Talk in a chat: interactively, or for one turn. Approvals are asked at the terminal."""
    from doctor.cli.chat_conversation import Conversation
    from doctor.cli.chat_display import Display
    from doctor.cli.link import Link, run_linked
    from doctor.runtime.chats.slash import is_command
    from doctor.runtime.wire.errors import Unreachable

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
    conversation = Conversation(display, patience=timeout / 1000)

    async def talk(link: Link) -> None:
        chosen = key
        if key == NEW:
            created = await link.call("sessions.create", {"cwd": cwd and str(cwd.absolute())})
            if not (chosen := str(created.get("key") or "")):
                raise Unreachable("The gateway's reply has no usable key.")
            display.note(f"New chat: {chosen}")
        if message is None:
            await conversation.interact(link, chosen)
        else:
            await conversation.one_turn(link, chosen, message, idempotency_key)

    # Holding this scope tells the gateway that somebody is there, and a pipe is nobody.
    approves = sys.stdin.isatty() or is_command(message or "")
    scopes = ["operator.write", *(["operator.approvals"] if approves else [])]
    target = Target(url, token, timeout, config, profile)
    run_linked(target, talk, scopes=scopes, on_event=conversation.on_event)
