"""What a chat's next turn may do."""

from doctor.config.access import Access, CodexSettings, Stop, decide_access
from doctor.config.tightening import tighten
from doctor.runtime.chats.context import Context
from doctor.runtime.store.records import Chat


def chat_access(
    context: Context, chat: Chat, codex: CodexSettings, native: Access | None = None
) -> Access | Stop:
    """A chat's access. If a gateway controls it, `/codex permissions` too can only tighten."""
    limit = context.store.limits.get(chat.key)
    if limit is None:
        return decide_access(codex, context.settings(), chat.permissions, native)
    own = decide_access(codex, context.settings(), "default", native)
    if isinstance(own, Stop):
        return own
    return tighten(own, limit.guarded() if chat.permissions == "guarded" else limit, codex)
