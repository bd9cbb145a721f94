"""`codex-doctor onboard`."""

from typing import Annotated

import typer

from doctor.cli.options import ConfigOption, JsonOption, ProfileOption, ShowSecretsOption
from doctor.onboarding.backend_flags import BackendFlags, Kind


def onboard(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before writing.")] = False,
    backend: Annotated[
        Kind | None,
        typer.Option(help="The API to check. By default the config's model, or else Codex."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The model. Without --backend, as provider/model."),
    ] = None,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Where that API is served.")
    ] = None,
    api_key_env: Annotated[
        str | None, typer.Option(metavar="VARIABLE", help="The variable that holds its key.")
    ] = None,
    backend_verified: Annotated[
        bool, typer.Option("--backend-verified", help="You have checked the backend: skip that.")
    ] = False,
    timeout: Annotated[
        int, typer.Option(metavar="MS", min=1, help="How long the backend may take.")
    ] = 60_000,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit 1 if onboarding is skipped.")
    ] = False,
    config: ConfigOption = None,
    profile: ProfileOption = None,
    as_json: JsonOption = False,
    show_secrets: ShowSecretsOption = False,
) -> None:
    """Check Codex and the model, then enable supervision where that is possible and allowed."""
    from doctor.cli.render.onboard import OnboardingPrompts
    from doctor.cli.streams import note_change
    from doctor.config.environment import Environment
    from doctor.onboarding.flow import Onboarding

    environment, prompts = Environment.current(profile), OnboardingPrompts(yes, as_json)
    flags = BackendFlags(backend, model, base_url, api_key_env, backend_verified, timeout / 1000)
    path = config or environment.config_path
    result = Onboarding(path, environment, flags, prompts.confirm, prompts.show).run()
    if result.backups:
        note_change(f"{result.source} was written.")
    prompts.finish(result)
    raise typer.Exit(int(strict and result.supervision == "skipped"))
