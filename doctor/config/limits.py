"""Sorts OpenClaw's settings by their effect on our chats: honoured, stopping, or ignored."""

from collections.abc import Iterator

from doctor.config.homes import default_agent
from doctor.config.load import Config
from doctor.config.tree import Setting

# With the tuples below, these cover the schemas of the plugin's settings. A test checks that.
HONOURED = (
    "sessionCatalog",
    "supervision",
    "codexDynamicToolsExclude",
    "appServer.transport",
    "appServer.homeScope",
    "appServer.command",
    "appServer.args",
    "appServer.clearEnv",
    "appServer.url",
    "appServer.authToken",
    "appServer.headers",
    "appServer.requestTimeoutMs",
    "appServer.mode",
    "appServer.approvalPolicy",
    "appServer.sandbox",
    "appServer.defaultWorkspaceDir",
    "appServer.serviceTier",
)
# These stop a chat where they limit access, and are otherwise ignored.
LIMITING = ("appServer.networkProxy", "codexPlugins")
IGNORED = (
    "discovery",
    "computerUse",
    "codexDynamicToolsLoading",
    "appServer.approvalsReviewer",
    "appServer.remoteWorkspaceRoot",
    "appServer.codeModeOnly",
    "appServer.loopDetectionPreToolUseRelay",
    "appServer.cyberFailover",
    "appServer.experimental",
)
# Beside `config` in the plugin's entry.
IGNORED_IN_ENTRY = ("hooks", "subagent", "llm")


def unenforceable(config: Config) -> list[Setting]:
    """The limits that OpenClaw would enforce and a chat cannot."""
    return [*unenforceable_in_plugin(config), *_unenforceable_for_agent(config)]


def unenforceable_in_plugin(config: Config) -> Iterator[Setting]:
    proxy, apps = (_plugin_setting(config, name) for name in LIMITING)
    if (proxy / "enabled").value not in (None, False):
        yield proxy
    # Once on, it admits only the plugins that it lists.
    if (apps / "enabled").value not in (None, False):
        yield apps


def ignored(config: Config) -> list[Setting]:
    """The plugin's settings that are present, and make no difference to a chat."""
    settings = [_plugin_setting(config, name) for name in (*LIMITING, *IGNORED)]
    settings += (config.plugins.codex / key for key in IGNORED_IN_ENTRY)
    stopping = list(unenforceable_in_plugin(config))
    # The operator is the reviewer in any case.
    reviewer = config.plugins.app_server / "approvalsReviewer"
    met = [reviewer] if reviewer.value == "user" else []
    return [each for each in settings if each and each not in (*stopping, *met)]


def exec_needs_approval(config: Config) -> bool:
    """Whether the default agent's `tools.exec` rules out running commands unguarded."""
    return any(
        (policy / "mode").value in ("ask", "auto")
        or (policy / "ask").value in ("on-miss", "always")
        for policy in _exec_policies(config)
    )


def _unenforceable_for_agent(config: Config) -> Iterator[Setting]:
    for policy in _exec_policies(config):
        mode, security, host = policy / "mode", policy / "security", policy / "host"
        if mode.value in ("deny", "allowlist"):
            yield mode
        if security.value == "deny" or (
            security.value == "allowlist" and not exec_needs_approval(config)
        ):
            yield security
        if host.value in ("sandbox", "node"):
            yield host
    shared = config.root / "agents" / "defaults" / "sandbox" / "mode"
    sandbox = default_agent(config)[1] / "sandbox" / "mode" or shared
    if sandbox.value not in (None, "off"):
        yield sandbox


def _exec_policies(config: Config) -> list[Setting]:
    """The agent's `tools.exec` and the global one. A limit in either holds."""
    return [owner / "tools" / "exec" for owner in (default_agent(config)[1], config.root)]


def _plugin_setting(config: Config, name: str) -> Setting:
    return config.plugins.settings.at(tuple(name.split(".")))
