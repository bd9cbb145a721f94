"""The `mcp` command."""

from doctor.cli.options import ConfigOption, ProfileOption


def mcp(config: ConfigOption = None, profile: ProfileOption = None) -> None:
    """Offer the five supervision tools to an agent, as an MCP server on stdio."""
    import asyncio
    import signal

    from doctor.config.environment import Environment
    from doctor.config.live import LiveSettings

    environment = Environment.current(profile)
    settings = LiveSettings(config, environment)
    # Invalid settings are reported now, before a client depends on us.
    settings.current()

    from doctor.runtime.tools.mcp_server import serve

    # The SDK's read of stdin cannot be cancelled. Exiting outright closes each Codex's input too.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(serve(settings.current, environment.variables))
