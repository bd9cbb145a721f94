"""Decides what a chat may do, from Codex's settings and the plugin's. No I/O.

Whatever Codex's settings say is a ceiling. Only where they say nothing can the plugin's settings or
the operator grant more than Codex's default, as its command-line flags would.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from doctor.config.sandboxes import (
    BUILT_IN,
    FULL,
    MODES,
    READ_ONLY,
    WORKSPACE,
    Sandbox,
    narrower,
    of_mode,
    of_profile,
)
from doctor.config.settings import Settings

# A name, or Codex's `granular` table.
Approval = str | Mapping[str, Any]
ON_REQUEST, NEVER, UNTRUSTED = "on-request", "never", "untrusted"


class Access(NamedTuple):
    approval: Approval
    sandbox: Sandbox

    def __str__(self) -> str:
        approval = self.approval if isinstance(self.approval, str) else "granular"
        return f"Approvals: {approval}. Sandbox: {self.sandbox}."


class Stop(NamedTuple):
    """A limit that cannot be kept, so the chat takes no turn."""

    reason: str
    hint: str


class CodexSettings(NamedTuple):
    """Codex's own settings for one folder."""

    config: Mapping[str, Any]
    # The files and flags that `config` is merged from, strongest first.
    layers: Sequence[Mapping[str, Any]] = ()
    requirements: Mapping[str, Any] = {}
    # `trusted`, `untrusted`, or None if the user has not said.
    trust: str | None = None
    # A project's config that Codex leaves aside until the folder is trusted.
    dormant: Sequence[Mapping[str, Any]] = ()


def decide_access(
    codex: CodexSettings, settings: Settings, choice: str = "default", thread: Access | None = None
) -> Access | Stop:
    """Decide a chat's sandbox and approvals.

    `choice` is the chat's `/codex permissions`. `thread` is what a native session had.
    """
    if stop := stop_of(settings):
        return stop
    wanted_approval, wanted_mode = settings.approval_policy, settings.sandbox
    if choice == "yolo":
        wanted_approval, wanted_mode, thread = NEVER, FULL, None
    guarded = choice == "guarded" or settings.exec_needs_approval
    sandbox = _sandbox(codex, wanted_mode, thread, guarded=guarded)
    if isinstance(sandbox, Stop):
        return sandbox

    approval: Approval = ON_REQUEST if guarded else wanted_approval or ON_REQUEST
    configured = codex.config.get("approval_policy")
    if own := configured or (UNTRUSTED if codex.trust == "untrusted" else None):
        granted = configured_sandbox(codex) or of_mode(_default_mode(codex), {})
        chosen = guarded or wanted_approval is not None
        approval = _stricter(approval, sandbox, Access(own, granted), chosen=chosen)
    if thread:
        approval = _stricter(approval, sandbox, thread, chosen=True)
    allowed = codex.requirements.get("allowedApprovalPolicies") or [approval]
    return Access(approval if approval in allowed else allowed[0], sandbox)


def stop_of(settings: Settings) -> Stop | None:
    if not settings.unenforceable:
        return None
    return Stop(
        f"A chat cannot enforce {', '.join(settings.unenforceable)}, so it takes no turns.",
        "Use OpenClaw for this agent, or move the limit to a permission profile in Codex.",
    )


def configured_sandbox(codex: CodexSettings) -> Sandbox | None:
    """The sandbox that Codex's settings name, if they name one."""
    for layer in (*codex.layers, codex.config):
        if name := layer.get("default_permissions"):
            return of_profile(name, codex.config)
        if mode := layer.get("sandbox_mode"):
            return of_mode(mode, codex.config)
    name = codex.requirements.get("defaultPermissions")
    return of_profile(name, codex.config) if name else None


def _sandbox(
    codex: CodexSettings, wanted_mode: str | None, thread: Access | None, *, guarded: bool
) -> Sandbox | Stop:
    ceiling = configured_sandbox(codex)
    sandbox = ceiling or of_mode(wanted_mode or _default_mode(codex), codex.config)
    widest = min(wanted_mode or FULL, WORKSPACE if guarded else FULL, key=MODES.index)
    widest = _allowed_mode(widest, codex.requirements)
    limits = [thread.sandbox] if thread else []
    # A profile or a workspace sandbox keeps the folders and the network that the user gave it.
    if widest == READ_ONLY or (sandbox.mode == FULL and not sandbox.profile):
        limits.insert(0, of_mode(widest, codex.config))
    # Given a writable sandbox, Codex alone would trust the folder, and its limits would then hold.
    for layer in codex.dormant if codex.trust is None and sandbox.mode != READ_ONLY else ():
        if project := configured_sandbox(CodexSettings(layer)):
            if project.profile:
                reason = "The project names a permission profile, but Codex does not trust it yet."
                return Stop(reason, "Open the folder once in Codex, and say whether you trust it.")
            limits.append(project)
    for limit in limits:
        if (both := narrower(sandbox, limit)) is None:
            return Stop(
                f"This chat must keep to both {sandbox} and {limit}, which Codex cannot combine.",
                "Make Codex's default_permissions agree with appServer.sandbox and the session.",
            )
        sandbox = both
    return sandbox


def _default_mode(codex: CodexSettings) -> str:
    return WORKSPACE if codex.trust else READ_ONLY


def _allowed_mode(wanted: str, requirements: Mapping[str, Any]) -> str:
    """The widest mode up to `wanted` that an administrator allows. Codex checks this again."""
    allowed = set(requirements.get("allowedSandboxModes") or MODES)
    if (profiles := requirements.get("allowedPermissionProfiles")) is not None:
        allowed &= {BUILT_IN.get(name, WORKSPACE) for name, yes in profiles.items() if yes}
    return max(allowed & {*MODES[: MODES.index(wanted) + 1]}, key=MODES.index, default=READ_ONLY)


def _stricter(wanted: Approval, sandbox: Sandbox, codex: Access, *, chosen: bool) -> Approval:
    """The stricter approval policy. `never` is strict in a sandbox, and loose without one."""
    if UNTRUSTED in (wanted, codex.approval):
        return UNTRUSTED
    if codex.approval == NEVER:
        return wanted if chosen and FULL in (codex.sandbox.mode, sandbox.mode) else NEVER
    if wanted == NEVER and sandbox.mode != FULL:
        return NEVER
    return wanted if isinstance(wanted, Mapping) else codex.approval
