"""The names and limits that a node and its gateway agree on."""

CAPABILITY = "codex-app-server-threads"
LIST_THREADS = "codex.appServer.threads.list.v1"
LIST_TURNS = "codex.appServer.thread.turns.list.v1"

INVOKE_EVENT = "node.invoke.request"
RESULT_METHOD = "node.invoke.result"

MAX_THREAD_ID = 256
MAX_CURSOR = 4096
