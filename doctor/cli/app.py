"""The `codex-doctor` command: its table of subcommands, and how failures end."""

import sys
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from doctor.cli.usage import chosen_format, reporting_bad_usage
from doctor.findings import CannotRun, Code, DoctorError, Severity
from doctor.report.reporters import report_failure
from doctor.system import require_posix

NEEDS_RUNTIME = Code(
    "usage.runtime-missing", Severity.ERROR, "The command needs the runtime's dependencies."
)

# Each name is a module of `commands` that holds a function of that name, or a Typer `app`.
COMMANDS = (
    "validate",
    "migrate",
    "undo",
    "explain",
    "preflight",
    "upgrade",
    "target",
    "onboard",
    "bundle",
    "serve",
    "page",
    "node",
    "nodes",
    "sessions",
    "search",
    "transcript",
    "inbox",
    "answer",
    "watch",
    "steer",
    "stop",
    "continue",
    "chat",
    "chats",
    "archive",
    "unarchive",
    "mcp",
)
# These run on Windows, and any other is refused there. Those that can also write are stopped
# when they come to it, by `require_posix`.
READING_COMMANDS = {
    *("validate", "migrate", "explain", "preflight", "upgrade", "target"),
    *("bundle build", "bundle hook", "bundle verify", "nodes list", "nodes pending"),
    *("sessions", "transcript", "search", "chats", "inbox", "watch"),
}
_RUNTIME_PACKAGES = {"aiohttp", "anyio", "codex_cli_bin", "cryptography", "mcp", "mcp_types"}


class LazyGroup(TyperGroup):
    """Builds only the command that is called. Start-up is most of a validation's time."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        # A mistyped name builds them all, for Typer to suggest from.
        for name in [cmd_name] if cmd_name in COMMANDS else COMMANDS:
            if name not in self.commands:
                self.add_command(_build(name), name)
        return self.commands.get(cmd_name)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        resolved = super().resolve_command(ctx, args)
        is_bare_group = len(args) == 1 and isinstance(resolved[1], TyperGroup)
        only_asks = ctx.resilient_parsing or "--help" in args or is_bare_group
        if not only_asks and READING_COMMANDS.isdisjoint((args[0], " ".join(args[:2]))):
            require_posix()
        return resolved

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["format"] = chosen_format(args)
        with reporting_bad_usage(ctx.meta["format"]):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            with reporting_bad_usage(ctx.meta["format"]):
                return super().invoke(ctx)
        except ModuleNotFoundError as error:
            if str(error.name).partition(".")[0] not in _RUNTIME_PACKAGES:
                raise
            failure: DoctorError = _needs_runtime(str(error.name))
        except DoctorError as error:
            failure = error
        finally:
            # Keeps the output so far ahead of a failure's message.
            sys.stdout.flush()
        report_failure(failure, ctx.meta["format"])
        raise typer.Exit(failure.exit_code)


def _build(name: str) -> Any:
    identifier = "continue_" if name == "continue" else name
    module = import_module(f"doctor.cli.commands.{identifier}")
    group = getattr(module, "app", None)
    if group is None:
        group = typer.Typer(add_completion=False)
        group.command(name)(getattr(module, identifier))
    command = typer.main.get_command(group)
    command.name = name
    return command


def _needs_runtime(package: str) -> CannotRun:
    return CannotRun(
        NEEDS_RUNTIME.at(
            None,
            f"This command needs the runtime's dependencies, and {package} is not installed.",
            hint="Install codex-doctor again with the 'runtime' extra: pip install '.[runtime]'.",
        )
    )


def build_app() -> typer.Typer:
    from doctor.cli.commands.examine import examine

    # A traceback's local variables could hold a config's secrets.
    app = typer.Typer(cls=LazyGroup, pretty_exceptions_enable=False)
    app.callback(invoke_without_command=True)(examine)
    return app
