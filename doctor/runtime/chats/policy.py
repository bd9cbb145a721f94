"""What a chat's threads and turns are started with. No I/O."""

from doctor.config.settings import Settings
from doctor.runtime.app_server.wire import Json
from doctor.runtime.store.records import Chat

# A goal makes Codex start further turns by itself, with nobody following them.
THREAD_CONFIG = {"features.goals": False}

# Asked for a writable sandbox here, Codex marks the folder as trusted in the user's config.toml.
# So threads start read-only, and each turn brings the sandbox that it is to have.
NEW_THREAD = {"sandbox": "read-only", "approvalPolicy": "on-request"}

_BY_PERMISSIONS = {"yolo": ("never", "danger-full-access")}


def policy_of(chat: Chat, settings: Settings) -> tuple[str, str]:
    """The approval policy and the sandbox."""
    if chat.permissions == "default":
        return settings.approval_policy or "on-request", settings.sandbox or "workspace-write"
    guarded = "on-request", "read-only" if settings.sandbox == "read-only" else "workspace-write"
    return _BY_PERMISSIONS.get(chat.permissions, guarded)


def turn_settings(chat: Chat, settings: Settings, codex_config: Json) -> Json:
    """Sent with every turn, so that a tightened setting holds for chats that already exist."""
    approval, sandbox = policy_of(chat, settings)
    params: Json = {
        "approvalPolicy": approval,
        # config.toml may name a model as the reviewer. Here it is always the operator.
        "approvalsReviewer": "user",
        "sandboxPolicy": _sandbox(sandbox, codex_config.get("sandbox_workspace_write") or {}),
    }
    if chat.fast is not None:
        params["serviceTier"] = "priority" if chat.fast else None
    if chat.chosen_model and not chat.binding.locked:
        params["model"] = chat.chosen_model
    return params


def _sandbox(mode: str, workspace: Json) -> Json:
    if mode == "danger-full-access":
        return {"type": "dangerFullAccess"}
    if mode == "read-only":
        return {"type": "readOnly", "networkAccess": False}
    return {
        "type": "workspaceWrite",
        "writableRoots": workspace.get("writable_roots") or [],
        "networkAccess": workspace.get("network_access") is True,
        "excludeTmpdirEnvVar": workspace.get("exclude_tmpdir_env_var") is True,
        "excludeSlashTmp": workspace.get("exclude_slash_tmp") is True,
    }
