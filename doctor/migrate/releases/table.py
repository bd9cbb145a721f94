"""The migrations that `--fix` makes after the supervisor's, oldest first."""

from doctor.migrate.migration import Migration
from doctor.migrate.models.steps import RenameProvider, pin_agent_runtimes
from doctor.migrate.releases.blanks import remove_fatal_blanks
from doctor.migrate.releases.limits import keep_openai_off, require_a_sandbox
from doctor.migrate.steps import MapValue, Remove, Rename

_TURN_TIMEOUT = "Codex itself now decides when a turn is over."
_DESTRUCTIVE = {"on-request": "auto"}
_MCP_APPROVAL = "servers.*.codex.default_tools_approval_mode"
# Settled while renaming: under openai/, OpenClaw would give these another successor.
_GONE = dict.fromkeys(("gpt-5.2", "gpt-5.2-codex", "gpt-5.1-codex", "gpt-5-codex"), "gpt-5.5")
_NO_CLI = (
    "The CLI backend's sandbox no longer applies: these turns get full access unless the codex "
    "plugin's appServer settings limit them."
)
_ASKS_LESS = "Commands that the sandbox allows now run unasked. No stricter policy is left."
_RUNTIME = {"codex-cli": "codex"}
_API = {"openai-codex-responses": "openai-chatgpt-responses"}
_OPENAI = {"openai-codex": "openai"}

REPAIRS: tuple[Migration, ...] = (
    Migration(
        "codex-retired-settings",
        "2026.9.5",
        (
            Remove(
                "<codex>.codexDynamicToolsProfile",
                "Codex always keeps its own workspace tools now.",
            ),
            Remove("<codex>.appServer.turnCompletionIdleTimeoutMs", _TURN_TIMEOUT),
            Remove("<codex>.appServer.turnAssistantCompletionIdleTimeoutMs", _TURN_TIMEOUT),
            Remove("<codex>.appServer.postToolRawAssistantCompletionIdleTimeoutMs", _TURN_TIMEOUT),
            MapValue(
                "<codex>.appServer.approvalPolicy",
                {"on-failure": "on-request", "untrusted": "on-request"},
                has_own_check=True,
                warnings={"untrusted": _ASKS_LESS},
            ),
            MapValue("<codex>.codexPlugins.allow_destructive_actions", _DESTRUCTIVE),
            MapValue("<codex>.codexPlugins.plugins.*.allow_destructive_actions", _DESTRUCTIVE),
            Rename(f"mcp.{_MCP_APPROVAL}", "defaultToolsApprovalMode"),
            Rename(f"nodeHost.mcp.{_MCP_APPROVAL}", "defaultToolsApprovalMode"),
        ),
        access_reason="Each retired policy has one successor, which the plugin names.",
    ),
    Migration(
        "codex-blank-settings",
        "2026.9.5",
        (remove_fatal_blanks,),
        access_reason="With a blank, none of the plugin's limits is in effect.",
    ),
    Migration(
        "codex-runtimes",
        "2026.9.5",
        (
            MapValue("<model>.agentRuntime.id", _RUNTIME, rejected=False, is_id=True),
            MapValue("<provider>.agentRuntime.id", _RUNTIME, rejected=False, is_id=True),
            require_a_sandbox,
            Remove("<agent>.cliBackends", "A plugin now registers each CLI backend.", warn=True),
            pin_agent_runtimes,
        ),
        access_reason="The limits of a CLI backend go with the backend.",
    ),
    Migration(
        "codex-providers",
        "2026.9.5",
        (
            # Again, since the hook goes on after a migration that was refused.
            require_a_sandbox,
            MapValue("<provider>.api", _API),
            *RenameProvider("openai-codex", "openai", runtime="codex", successors=_GONE).steps,
            *RenameProvider("codex", "openai", runtime="codex", named_the_runtime=True).steps,
            *RenameProvider(
                "codex-cli", "openai", runtime="codex", named_the_runtime=True, warning=_NO_CLI
            ).steps,
            MapValue("plugins.entries.llm-task.config.defaultProvider", _OPENAI, rejected=False),
            MapValue("tools.media.models.*.provider", _OPENAI, rejected=False, is_id=True),
        ),
        access_reason="A list names the same models, or the successor of one that an agent ran on.",
    ),
    Migration(
        "openai-plugin-id",
        "2026.9.5",
        (
            keep_openai_off,
            # Settings that were granted to the old plugin must not join those of a running one.
            Rename("plugins.entries.openai-codex", "openai", rejected=False, if_taken="drop"),
            MapValue("plugins.deny|allow|slots.*", _OPENAI, rejected=False, is_id=True),
        ),
        access_reason="A list names the same plugin anew.",
    ),
)


def all_migrations() -> tuple[Migration, ...]:
    # Imported here, since `validate` needs only the rows above.
    from doctor.migrate.supervisor.migration import SUPERVISOR

    return (SUPERVISOR, *REPAIRS)
