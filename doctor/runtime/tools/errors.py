"""Why a tool call is refused."""

from doctor.findings import Code, Refusal, Severity

DISABLED = Code("tools.disabled", Severity.ERROR, "A setting that the tool needs is off.")
BAD_CALL = Code("tools.bad-call", Severity.ERROR, "No tool has that name or those parameters.")
NO_TARGET = Code(
    "tools.no-target", Severity.ERROR, "The call does not lead to one session on one endpoint."
)
NOT_RUNNING = Code(
    "tools.not-running", Severity.ERROR, "The session has no turn to steer or interrupt."
)
UNCONFIRMED = Code(
    "tools.unconfirmed", Severity.ERROR, "A message was sent, but Codex did not confirm it."
)


class ToolRefusal(Refusal):
    """A refused tool call, in words that may be shown to the agent."""

    def __init__(self, code: Code, message: str, hint: str | None = None) -> None:
        super().__init__(code.at(None, message, hint))
