"""Applies a gateway's limits to a chat on its node. They never widen access. No I/O."""

from typing import NamedTuple

from doctor.config.access import NEVER, ON_REQUEST, UNTRUSTED, Access, Approval, CodexSettings, Stop
from doctor.config.sandboxes import FULL, MODES, READ_ONLY, WORKSPACE, narrower, of_mode
from doctor.config.settings import Settings


class Limit(NamedTuple):
    """The widest sandbox that the gateway allows, and the approvals that it asks for."""

    sandbox: str = FULL
    approval: str | None = None

    def guarded(self) -> "Limit":
        approval = UNTRUSTED if self.approval == UNTRUSTED else ON_REQUEST
        return Limit(min(self.sandbox, WORKSPACE, key=MODES.index), approval)


def limit_of(settings: Settings) -> Limit:
    """The limit that the gateway's own config sets explicitly."""
    # Without a sandbox, `never` waives approvals, and so is no limit.
    waived = (settings.sandbox, settings.approval_policy) == (FULL, NEVER)
    limit = Limit(settings.sandbox or FULL, None if waived else settings.approval_policy)
    return limit.guarded() if settings.exec_needs_approval else limit


def tighten(own: Access, limit: Limit, codex: CodexSettings) -> Access | Stop:
    """Narrow `own`, the access that the node's settings give, by the gateway's limit."""
    sandbox = own.sandbox
    if limit.sandbox == READ_ONLY or (sandbox.mode == FULL and not sandbox.profile):
        if (both := narrower(sandbox, of_mode(limit.sandbox, codex.config))) is None:
            reason = f"Codex cannot combine {sandbox} with the gateway's {limit.sandbox}."
            return Stop(reason, "Change appServer.sandbox on the gateway, or the profile here.")
        sandbox = both
    approval = _stricter(own, limit.approval, sandboxed=sandbox.mode != FULL)
    allowed = codex.requirements.get("allowedApprovalPolicies") or [approval]
    return Access(approval if approval in allowed else own.approval, sandbox)


def _stricter(own: Access, wanted: str | None, *, sandboxed: bool) -> Approval:
    """The stricter policy. Asking more can be looser, since an approval lifts the sandbox."""
    if wanted is None or own.approval == UNTRUSTED or not isinstance(own.approval, str):
        return own.approval
    if own.approval == NEVER:
        return wanted if own.sandbox.mode == FULL and not own.sandbox.profile else NEVER
    return wanted if wanted == UNTRUSTED or (wanted == NEVER and sandboxed) else own.approval
