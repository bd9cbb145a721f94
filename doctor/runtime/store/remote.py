"""The tables for chats that run on a node: the gateway's two, and the node's one."""

import json
from typing import Any, NamedTuple

from doctor.config.tightening import Limit
from doctor.runtime.store.database import Database


class RemoteChat(NamedTuple):
    """Its row in `chats` names no thread, so that nothing on this machine ever runs it."""

    key: str
    node_id: str
    # The chat's key on the node.
    node_key: str
    source_thread: str
    # The node's label, for when it is no longer paired.
    node_label: str
    # The node's number for the newest event that was copied.
    seq: int
    # As the node last described it.
    session: dict[str, Any]


class Outgoing(NamedTuple):
    """A call that the node has yet to acknowledge."""

    chat_key: str
    method: str
    params: dict[str, Any]
    # Who asked for it.
    caller: dict[str, Any]
    # Set before the first attempt, after which the node may have it.
    attempted: bool = False
    id: int = 0


class RemoteChatTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, key: str) -> RemoteChat | None:
        return next(iter(self._select("chat_key = ?", key)), None)

    def named(self, node_id: str, node_key: str) -> RemoteChat | None:
        return next(iter(self._select("node_id = ? AND node_key = ?", node_id, node_key)), None)

    def of_node(self, node_id: str) -> list[RemoteChat]:
        return self._select("node_id = ?", node_id)

    def node_ids(self) -> list[str]:
        return [id for (id,) in self._database.query("SELECT DISTINCT node_id FROM remote_chats")]

    def add(self, chat: RemoteChat) -> None:
        row = (*chat[:-1], json.dumps(chat.session))
        with self._database.transaction() as sql:
            sql.execute("INSERT INTO remote_chats VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def seq(self, key: str) -> int:
        [(seq,)] = self._database.query("SELECT seq FROM remote_chats WHERE chat_key = ?", key)
        return int(seq)

    def set_seq(self, key: str, seq: int) -> None:
        with self._database.transaction() as sql:
            sql.execute("UPDATE remote_chats SET seq = ? WHERE chat_key = ?", (seq, key))

    def set_session(self, key: str, session: dict[str, Any], node_label: str) -> None:
        statement = "UPDATE remote_chats SET session = ?, node_label = ? WHERE chat_key = ?"
        with self._database.transaction() as sql:
            sql.execute(statement, (json.dumps(session), node_label, key))

    def _select(self, where: str, *values: object) -> list[RemoteChat]:
        rows = self._database.query(f"SELECT * FROM remote_chats WHERE {where}", *values)
        return [RemoteChat._make((*row[:-1], json.loads(row[-1]))) for row in rows]


class OutgoingTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of_chat(self, key: str) -> list[Outgoing]:
        """Oldest first."""
        rows = self._database.query("SELECT * FROM outgoing WHERE chat_key = ? ORDER BY id", key)
        return [
            Outgoing(key, method, json.loads(params), json.loads(caller), bool(attempted), id)
            for id, _, method, params, caller, attempted in rows
        ]

    def has_message(self, key: str) -> bool:
        sql = "SELECT 1 FROM outgoing WHERE chat_key = ? AND method = 'chat.send' LIMIT 1"
        return bool(self._database.query(sql, key))

    def add(self, call: Outgoing) -> Outgoing:
        row = (*call[:2], json.dumps(call.params), json.dumps(call.caller))
        with self._database.transaction() as sql:
            id = sql.execute("INSERT INTO outgoing VALUES (NULL, ?, ?, ?, ?, 0)", row).lastrowid
        return call._replace(id=id or 0)

    def mark_attempted(self, call: Outgoing) -> bool:
        """Whether the call is still to be made."""
        with self._database.transaction() as sql:
            statement = "UPDATE outgoing SET attempted = 1 WHERE id = ?"
            return sql.execute(statement, (call.id,)).rowcount == 1

    def remove(self, call: Outgoing) -> None:
        with self._database.transaction() as sql:
            sql.execute("DELETE FROM outgoing WHERE id = ?", (call.id,))


class LimitTable:
    """On a node, the chats that a gateway has continued, and what that gateway allows them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, key: str) -> Limit | None:
        sql = "SELECT sandbox, approval FROM gateway_limits WHERE chat_key = ?"
        return next((Limit(*row) for row in self._database.query(sql, key)), None)

    def put(self, key: str, limit: Limit) -> None:
        if self.get(key) != limit:
            with self._database.transaction() as sql:
                sql.execute("REPLACE INTO gateway_limits VALUES (?, ?, ?)", (key, *limit))
