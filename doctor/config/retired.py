"""Settings that older releases of the plugin took."""

from doctor.config.tree import KeyPath

_TURN_TIMEOUT = "Codex itself now decides when a turn is over."

# By path under the plugin's settings, with why each went.
RETIRED_KEYS: dict[KeyPath, str] = {
    ("codexDynamicToolsProfile",): "Codex always keeps its own workspace tools now.",
    ("appServer", "turnCompletionIdleTimeoutMs"): _TURN_TIMEOUT,
    ("appServer", "turnAssistantCompletionIdleTimeoutMs"): _TURN_TIMEOUT,
    ("appServer", "postToolRawAssistantCompletionIdleTimeoutMs"): _TURN_TIMEOUT,
}
RETIRED_APPROVALS = ("on-failure", "untrusted")
