"""Checks for `appServer` settings that are each valid, and do not work together."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from doctor.config.connections import connection_faults, describe_connection, is_remote
from doctor.config.homes import belongs_to_an_agent, codex_home
from doctor.config.load import Config
from doctor.config.tree import KeyPath
from doctor.findings import Code, Finding, Severity


class Fault(NamedTuple):
    code: Code
    # Under the plugin's settings. The first that is present is the one to point at.
    places: tuple[KeyPath, ...]
    hint: str


def _fault(reason: str, meaning: str, keys: str, hint: str) -> tuple[str, Fault]:
    places = tuple(tuple(key.split(".")) for key in keys.split())
    return reason, Fault(Code(f"connection.{reason}", Severity.ERROR, meaning), places, hint)


FAULTS = dict(
    (
        _fault(
            "approval-policy-retired",
            'The approval policy "untrusted" is retired, and the plugin refuses to run with it.',
            "appServer.approvalPolicy",
            "Write \"on-request\", or run 'codex-doctor --fix'.",
        ),
        _fault(
            "catalog-homes-need-stdio",
            "sessionCatalog.homes needs the stdio transport, so no connection can be made.",
            "sessionCatalog.homes",
            "Remove the homes, or appServer.transport.",
        ),
        _fault(
            "command-has-inline-args",
            "The command holds arguments, so the plugin refuses to start it.",
            "appServer.command",
            "Move them to appServer.args.",
        ),
        _fault(
            "websocket-needs-url",
            "The websocket transport has no url, so no connection can be made.",
            "appServer.transport",
            "Set appServer.url to a ws:// or wss:// address.",
        ),
        _fault(
            "user-scope-needs-local-transport",
            'homeScope "user" needs the stdio or unix transport, so no connection can be made.',
            "appServer.homeScope",
            "Remove homeScope: a WebSocket server has a home of its own.",
        ),
        _fault(
            "unix-needs-user-scope",
            'The unix transport needs homeScope "user". Without it ordinary chats cannot connect.',
            "appServer.homeScope appServer.transport",
            'Set homeScope to "user", which shares your Codex home with chats, or use stdio.',
        ),
        _fault(
            "unix-needs-unix-url",
            "The unix transport needs a unix:// url, so no connection can be made.",
            "appServer.url",
            "Write unix:///path/to/socket, or remove the url to use Codex's own socket.",
        ),
        _fault(
            "remote-needs-auth",
            "The url is not ws:// or wss:// on loopback and has no credentials, so the plugin "
            "refuses to connect.",
            "appServer.url",
            "Set appServer.authToken, or an Authorization header.",
        ),
    )
)
# While that setting awaits a variable, this shell cannot tell whether the fault is real.
_DECIDED_BY = {
    "unix-needs-user-scope": "homeScope",
    "unix-needs-unix-url": "url",
    "remote-needs-auth": "url",
}
APPROVAL_RENAMED = Code(
    "connection.approval-policy-renamed",
    Severity.WARNING,
    'The approval policy "on-failure" is retired. It is read as "on-request".',
)
DOUBTFUL_URL = Code(
    "connection.doubtful-url", Severity.WARNING, "The url is ignored, malformed or unencrypted."
)
COMMAND_FROM_SHELL = Code(
    "connection.command-variable",
    Severity.WARNING,
    "OPENCLAW_CODEX_APP_SERVER_BIN holds arguments in this shell. The plugin refuses that.",
)
AGENT_HOME = Code(
    "home.agent-as-user",
    Severity.WARNING,
    "CODEX_HOME points into an agent's folder. The user scope then misses the user's own sessions.",
)


def check_connections(config: Config) -> Iterator[Finding]:
    settings = config.plugins.settings
    connections = [describe_connection(config, purpose) for purpose in ("harness", "supervision")]
    reasons = dict.fromkeys(r for each in connections for r in connection_faults(config, each))
    undecided = {m.key for m in config.plugins.app_server.members if config.awaits_variable(m)}
    for reason in reasons:
        code, places, hint = FAULTS[reason]
        setting = next(filter(None, map(settings.at, places)), None)
        if setting is None:
            yield COMMAND_FROM_SHELL.at(None, COMMAND_FROM_SHELL.meaning, hint)
        elif _DECIDED_BY.get(reason) not in undecided:
            yield code.at(setting.location, code.meaning, hint)

    policy, url = config.plugins.app_server / "approvalPolicy", config.plugins.app_server / "url"
    if policy.value == "on-failure":
        hint = FAULTS["approval-policy-retired"].hint
        yield APPROVAL_RENAMED.at(policy.location, APPROVAL_RENAMED.meaning, hint)
    if url.text and not reasons and not undecided:
        if connections[0].transport == "stdio":
            message = "The url is ignored, since the transport is stdio."
            yield DOUBTFUL_URL.at(url.location, message, "Set appServer.transport, or remove it.")
        elif is_remote(connections[0]) and not re.match("wss://", url.text, re.I):
            is_plain = re.match("ws://", url.text, re.I)
            message = (
                "Credentials and transcripts cross the network unencrypted."
                if is_plain
                else "The url is no WebSocket address, so connecting will fail."
            )
            yield DOUBTFUL_URL.at(url.location, message, "Use a wss:// address.")


def check_user_home(config: Config) -> Iterator[Finding]:
    if not config.environment.get("CODEX_HOME"):
        return
    uses_it = describe_connection(config, "supervision").home_scope == "user"
    if uses_it and belongs_to_an_agent(config, codex_home(config, "user")):
        scope = config.plugins.app_server / "homeScope"
        yield AGENT_HOME.at(
            (scope or config.plugins.codex or config.root).location,
            "The user scope resolves to an agent's Codex home, because CODEX_HOME points there. "
            "Your own sessions will not be found.",
            hint="Unset CODEX_HOME where OpenClaw runs. An agent's shell passes it on.",
        )
