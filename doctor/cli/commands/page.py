"""`codex-doctor page`."""

import json
from typing import Annotated

import typer

from doctor.cli.options import ConfigOption, JsonOption, ProfileOption
from doctor.cli.streams import note_change


def page(
    sign_out_all: Annotated[
        bool,
        typer.Option(
            "--sign-out-all", help="Instead, end every browser's pass and every unused link."
        ),
    ] = False,
    as_json: JsonOption = False,
    config: ConfigOption = None,
    profile: ProfileOption = None,
) -> None:
    """Print a link that opens the running gateway's page, signed in. It works once."""
    from doctor.operations.page import sign_in_link, sign_out_everyone

    if sign_out_all:
        sign_out_everyone(profile)
        done = "Every browser is signed out, and no earlier link works."
        note_change(done)
        print(json.dumps({"ok": True}) if as_json else done)
    else:
        link = sign_in_link(config, profile)
        print(json.dumps({"page": link}) if as_json else link)
