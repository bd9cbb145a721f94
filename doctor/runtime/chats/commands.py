"""The commands that are typed in a chat. They never reach the model."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from doctor.config.access import Stop
from doctor.report.markdown import escape_markdown
from doctor.report.terminal import printable
from doctor.runtime.app_server.codex_settings import read_codex_settings
from doctor.runtime.app_server.errors import AppServerError
from doctor.runtime.catalog.catalog import Catalog, host_page
from doctor.runtime.catalog.errors import CatalogError
from doctor.runtime.catalog.hosts import Query
from doctor.runtime.catalog.rows import Row
from doctor.runtime.chats.access import chat_access
from doctor.runtime.chats.attaching import attach, own_host
from doctor.runtime.chats.binding import advance, check_unlocked
from doctor.runtime.chats.connections import connection_for
from doctor.runtime.chats.context import Context
from doctor.runtime.chats.other_clients import stop_other_client
from doctor.runtime.chats.policy import has_native_settings
from doctor.runtime.chats.registry import ChatRegistry
from doctor.runtime.chats.runner import Runner
from doctor.runtime.chats.slash import first_word
from doctor.runtime.chats.turn import explain
from doctor.runtime.store.records import Chat

LISTED = 20
MAX_LENGTH = 4096
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh")
USAGE = {
    "threads": "[FILTER]",
    "sessions": "--host NODE [FILTER]",
    "binding": "",
    "resume": "THREAD",
    "bind": "[THREAD] [--cwd DIR] [--model MODEL]",
    "detach": "",
    "unbind": "",
    "model": "[MODEL]",
    "effort": f"[{'|'.join(EFFORTS)}]",
    "plan": "on|off",
    "fast": "[on|off]",
    "permissions": "[default|guarded|yolo]",
    "stop": "",
    "resend": "",
    "help": "",
}
_REBINDING = ("resume", "bind", "detach", "unbind")


class Sender(NamedTuple):
    name: str
    may_approve: bool


class Commands:
    def __init__(
        self, context: Context, registry: ChatRegistry, runner: Runner, catalog: Catalog
    ) -> None:
        self._context = context
        self._registry = registry
        self._runner = runner
        self._catalog = catalog

    async def run(self, chat: Chat, text: str, sender: Sender) -> str:
        """The answer. A refusal is raised, and changes nothing."""
        name, rest = first_word(text)
        if name == "/codex":
            name, rest = first_word(rest or "help")
        if name in _REBINDING:
            check_unlocked(chat.binding, "be given another thread")
        if len(rest) > MAX_LENGTH:
            raise _bad(f"A command has at most {MAX_LENGTH} characters.")
        match name, rest.split():
            case (("/new" | "/reset"), words):
                check_unlocked(chat.binding, "be reset")
                if words:
                    raise _bad(f"{name} takes nothing after it.")
                self._registry.reset(chat)
                return "This chat starts afresh. Codex keeps the earlier thread."
            case "help", []:
                return "\n".join(f"- `{_usage(each)}`" for each in USAGE)
            case "threads", _:
                page = await own_host(self._context, chat).sessions(Query(LISTED, rest))
                return _listing(page.rows)
            case "sessions", ["--host", node, *words]:
                return await self._node_sessions(node, " ".join(words))
            case "binding", []:
                thread = chat.binding.thread_id
                return f"This chat runs on thread {thread}." if thread else "No thread yet."
            case ("resume", [_]) | ("bind", _) | ("detach" | "unbind", []):
                with self._runner.while_idle(chat.key):
                    return await self._rebind(self._context.chat(chat.key), rest, sender)
            case (("model" | "/model"), ([] | [_])):
                return self._model(chat, rest)
            case "effort", _ if not rest or rest in EFFORTS:
                return await self._effort(chat, rest)
            case "plan", ["on" | "off"]:
                self._context.store.chats.update(chat.key, planning=rest == "on")
                return f"Plan mode is {rest} from the next turn."
            case "fast", ([] | ["on" | "off" | "status"]):
                if rest in ("on", "off"):
                    self._context.store.chats.update(chat.key, fast=rest == "on")
                return f"Fast mode is {'on' if self._context.chat(chat.key).fast else 'off'}."
            case "permissions", ([] | ["default" | "guarded" | "yolo" | "status"]):
                return await self._permissions(chat, rest, sender)
            case "resend", []:
                count = self._runner.resend(chat.key)
                return f"Messages sent again: {count}." if count else "No message was cancelled."
            case "stop", []:
                if stopped := self._runner.abort(chat.key):
                    self._context.store.audit.record(sender.name, "stop", chat.key)
                    queue = " /codex resend sends what was waiting." if stopped[1:] else ""
                    return f"Stopping.{queue}"
                return await stop_other_client(self._context, self._catalog, chat, sender.name)
        if name in USAGE:
            raise _bad(f"Usage: {_usage(name)}")
        if name in ("continue", "archive"):
            raise _bad(f"There is no such command in a chat. Use codex-doctor {name}.")
        raise _bad("There is no such command.")

    async def _node_sessions(self, node: str, search: str) -> str:
        hosts = (host for host in self._catalog.present_hosts() if host.info.node_id)
        named = [h for h in hosts if node in (h.info.id, h.info.node_id, h.info.label)]
        if len(named) != 1:
            message = "No node has that id or name, or more than one does."
            raise CatalogError("UNKNOWN_HOST", message, "Run codex-doctor nodes.")
        rows = (await host_page(named[0], Query(100, search))).rows
        return _listing([row for row in rows if row.source == "cli"][:LISTED])

    async def _rebind(self, chat: Chat, arguments: str, sender: Sender) -> str:
        thread, options = _bind_arguments(arguments)
        store, changes = self._context.store, {}
        if "--cwd" in options:
            changes["cwd"] = self._registry.folder(options["--cwd"])
        if "--model" in options:
            changes["chosen_model"] = options["--model"]
        if thread:
            chat = await attach(self._context, chat, thread, sender.name)
        else:
            self._context.rebind(chat, advance(chat.binding, "detach"))
        store.chats.update(chat.key, **changes)
        if thread:
            return f"This chat now runs on thread {chat.binding.thread_id}."
        return "The next message starts a new thread."

    def _model(self, chat: Chat, model: str) -> str:
        if model:
            self._registry.patch(chat, model=model)
        current = model or chat.chosen_model or chat.binding.model
        if not current:
            return "Codex chooses the model on the first turn."
        lock = ", locked to Codex" if chat.binding.locked else ""
        return f"The model is {escape_markdown(current)}{lock}."

    async def _effort(self, chat: Chat, choice: str) -> str:
        if choice:
            self._context.store.chats.update(chat.key, effort=choice)
        effort, thread_id = choice or chat.effort, chat.binding.thread_id or chat.source_thread
        if thread_id and not effort:
            effort = (await own_host(self._context, chat).threads.read(thread_id)).effort
        return f"The reasoning effort is {escape_markdown(effort or 'the default')}."

    async def _permissions(self, chat: Chat, choice: str, sender: Sender) -> str:
        store = self._context.store
        if choice == "yolo" and store.limits.get(chat.key):
            message = "This chat runs on a node, whose own config decides what it may do."
            raise CatalogError("NOT_ALLOWED", message, "Change appServer.sandbox on that machine.")
        if choice not in ("", "status"):
            if choice != "guarded" and not sender.may_approve:
                message = "Only an operator who may approve commands can waive approvals."
                raise CatalogError("NOT_ALLOWED", message, "Connect with operator.approvals.")
            with store.transaction():
                store.chats.update(chat.key, permissions=choice)
                store.audit.record(sender.name, "permissions", chat.key, subject=choice)
        answer = await self._next_access(self._context.chat(chat.key))
        if store.runs.open(chat.key):
            now = self._runner.access_under_way(chat.key) or ""
            running = f"The running turn keeps the access that it started with. {now}".strip()
            answer = f"{running} Send /codex stop to end it. From the next turn on: {answer}"
        return escape_markdown(answer)

    async def _next_access(self, chat: Chat) -> str:
        settings = self._context.settings()
        try:
            client = await self._context.pool.client(connection_for(chat, settings))
            codex = await read_codex_settings(client, chat.cwd)
        except (CatalogError, AppServerError) as error:
            return f"Permissions are set to {chat.permissions}. {explain(error)}"
        access = chat_access(self._context, chat, codex)
        if isinstance(access, Stop):
            return " ".join(access)
        if has_native_settings(chat) and chat.permissions != "yolo":
            return f"{access} The session's own settings hold where they are stricter."
        return str(access)


def _bind_arguments(text: str) -> tuple[str | None, dict[str, str]]:
    usage = _bad(f"Usage: {_usage('bind')}")
    try:
        words = shlex.split(text)
    except ValueError:
        raise usage from None
    thread = words.pop(0) if words and not words[0].startswith("--") else None
    options = dict(zip(words[::2], words[1::2], strict=False))
    if len(words) % 2 or options.keys() - {"--cwd", "--model"}:
        raise usage
    if thread and "--cwd" in options:
        raise _bad("A thread keeps its own folder, so give a thread or --cwd, not both.")
    return thread, options


def _listing(rows: Sequence[Row]) -> str:
    """The titles as an indented Markdown block, where they stay text."""
    lines = (f"    {printable(row.thread_id)}  {printable(row.label)}" for row in rows)
    return "\n".join(("Newest first:", "", *lines)) if rows else "There are none."


def _usage(name: str) -> str:
    return f"/codex {name} {USAGE[name]}".strip()


def _bad(message: str) -> CatalogError:
    return CatalogError("BAD_COMMAND", message, "Send /codex help for the commands.")
