"""The names and limits that a node and its gateway agree on."""

from doctor.runtime.wire.frames import Json

CAPABILITY = "codex-app-server-threads"
LIST_THREADS = "codex.appServer.threads.list.v1"
LIST_TURNS = "codex.appServer.thread.turns.list.v1"

CONTROL_PREFIX = "doctor.control."
CONTROL_CHATS = "doctor.control.chats.v1"
CONTROL_ARCHIVE = "doctor.control.archive.v1"
CONTROL_LIVE = "doctor.control.live.v1"
# In the challenge of a gateway that approves control apart from reading, and takes a node's events.
# To any other, a node offers neither: that one would stop reading until it had approved them all.
# The node returns it among its `caps`.
EXTENSION = "doctorNodeProtocol"

# Calls that only a gateway makes of its node.
TAKE_LEASE = "node.lease.take"
UNSUBSCRIBE = "node.unsubscribe"
FOLLOW_CHAT = "node.chat.follow"
DECLINE_UNATTENDED = "node.chat.unattended"
RECORD_HAND_OVER = "node.chat.handOver"

# Each of these commands carries calls of the methods listed, and of TAKE_LEASE.
CONTROL_METHODS = {
    CONTROL_CHATS: (
        "sessions.catalog.continue",
        "chat.send",
        "chat.abort",
        "chat.events",
        "chat.origin",
        "plugin.approval.resolve",
        "question.resolve",
        FOLLOW_CHAT,
        DECLINE_UNATTENDED,
        RECORD_HAND_OVER,
    ),
    CONTROL_ARCHIVE: ("sessions.catalog.archive", "sessions.catalog.unarchive"),
    CONTROL_LIVE: (
        "sessions.inbox",
        "sessions.answer",
        "sessions.watch",
        "sessions.unwatch",
        "sessions.steer",
        "sessions.stop",
        "sessions.search",
        UNSUBSCRIBE,
    ),
}
COMMAND_OF = {method: command for command, each in CONTROL_METHODS.items() for method in each}
# The methods that need the thread's lease, and what the audit log calls each, if it is recorded.
ACTIONS = {
    "sessions.catalog.continue": "continue",
    "sessions.catalog.archive": "archive",
    "sessions.catalog.unarchive": "unarchive",
    "sessions.answer": "answer",
    "sessions.steer": "steer",
    "sessions.stop": "stop",
    "chat.abort": "stop",
    "chat.send": None,
    "plugin.approval.resolve": "approve",
    "question.resolve": "answer",
    DECLINE_UNATTENDED: "decline",
}

INVOKE_EVENT = "node.invoke.request"
RESULT_METHOD = "node.invoke.result"
EVENTS_METHOD = "node.events"
CHAT_STATE_EVENT = "node.chat.state"
# To a node that has chats here, and is no longer approved for them.
REVOKED_EVENT = "node.control.revoked"

MAX_THREAD_ID = 256
MAX_CURSOR = 4096
MAX_PAGE_VALUES = 500_000


def is_control(command: str) -> bool:
    return command.startswith(CONTROL_PREFIX)


def action_of(method: str, params: Json) -> str | None:
    """What the audit log calls this call."""
    if str(params.get("message")).lower().split() == ["/codex", "stop"]:
        return "stop"
    if params.get("decision") in ("deny", "decline") or params.get("cancel"):
        return "decline"
    return "approve" if params.get("decision") else ACTIONS.get(method)
