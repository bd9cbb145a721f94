"""The `mcp` command."""

from doctor.cli.gateway_options import AttachOption
from doctor.cli.options import ConfigOption, ProfileOption


def mcp(
    attach: AttachOption = False, config: ConfigOption = None, profile: ProfileOption = None
) -> None:
    """Offer the five supervision tools to an agent, as an MCP server on stdio."""
    import asyncio
    import signal

    from doctor.cli.streams import STREAM_FAILED, cause_of
    from doctor.config.environment import Environment
    from doctor.findings import CannotRun
    from doctor.runtime.live_settings import LiveSettings

    environment = Environment.current(profile)
    settings = LiveSettings(config, environment)
    # Invalid settings are reported now, before a client depends on us.
    settings.current()

    from doctor.runtime.tools.mcp_server import serve

    # The SDK's read of stdin cannot be cancelled. Exiting outright closes each Codex's input too.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        asyncio.run(serve(settings.current, environment.variables, attach))
    except ExceptionGroup as group:
        # The SDK reads and writes its own copies of the descriptors.
        if not isinstance(error := group.exceptions[0], OSError):
            raise
        message = f"Cannot use standard input or output: {cause_of(error)}."
        raise CannotRun(STREAM_FAILED.at(None, message)) from error
