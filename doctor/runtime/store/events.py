"""The table of events, which is each chat's record.

An event is `{seq, type, id?, runId?, ...}`:

    item     `item` is added, or replaces the item with that id
    text     `text` is appended to that item's
    removed  that item is gone, or without an id all of that run's
    reset    every item is gone

An event is never changed. It is deleted once a later one supersedes it, so whoever applies the
events after any `seq` that they have reached ends up with the same items.

Items sort by `order`: the number of their exchange, then their place in it. An exchange is a run,
or one item that belongs to none. So a reply follows its message, whatever was queued meanwhile.
"""

import json
import sqlite3
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from doctor.runtime.store.database import Database
from doctor.runtime.store.records import now

Json = dict[str, Any]
Order = tuple[int, int]

# The largest whole number that JavaScript holds exactly.
LAST = 2**53 - 1
MAX_PAGE_BYTES = 8 * 1024 * 1024
MAX_PAGE_EVENTS = 2000

_COLUMNS = "seq, type, item_id, run_id, exchange, place, body"
_INSERT = "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
_NEWEST = "SELECT coalesce(MAX(seq), 0) FROM events WHERE chat_key = ?"
_ITEMS = "FROM events WHERE chat_key = ? AND type = 'item'"


class EventTable:
    def __init__(self, database: Database) -> None:
        self._database = database
        # Called after each commit with the chat's key, the `seq` before the event, and the event.
        self.listeners: list[Callable[[str, int, Json], None]] = []

    def append(self, key: str, event: Json, *, durable: bool = True) -> None:
        """Store an event under a new `seq`, and give an item its `order`. It may be a copy."""
        with self._database.transaction(durable=durable) as sql:
            previous = sql.execute(_NEWEST, (key,)).fetchone()[0]
            # By the clock, the number of an event lost in a power cut is not used again.
            event = event | {"seq": max(previous + 1, now())}
            order: Sequence[int | None] = (None, None)
            if event["type"] == "item":
                order = self._order_of(key, event)
            if event["type"] != "text":
                self._drop_superseded(sql, key, event)
            body = json.dumps(event.get("item") or event.get("text"))
            row = (event["seq"], event["type"], event.get("id"), event.get("runId"), *order, body)
            sql.execute(_INSERT, (key, *row))
            stored = event if event["type"] == "text" else _event(row)
            for listener in self.listeners:
                self._database.after_commit(partial(listener, key, previous, stored))

    def begin(self, key: str, items: Sequence[Json]) -> None:
        """Give a new chat its first items, all at once. Listeners are not told."""
        rows = (
            (key, seq, "item", item["id"], None, seq, 0, json.dumps(item))
            for seq, item in enumerate(items, 1)
        )
        with self._database.transaction() as sql:
            sql.executemany(_INSERT, rows)

    def newest(self, key: str) -> int:
        return next((int(seq) for (seq,) in self._database.query(_NEWEST, key)), 0)

    def after(self, key: str, seq: int) -> tuple[list[Json], bool]:
        """A page of the events after `seq`, oldest first, and whether there are more."""
        where = "FROM events WHERE chat_key = ? AND seq > ? ORDER BY seq"
        rows, more = self._page(MAX_PAGE_EVENTS, where, key, seq)
        return [_event(row) for row in rows], more

    def items(self, key: str, before: Order, limit: int) -> tuple[list[Json], bool]:
        """A page of the newest items before an order, oldest first, and whether there are older."""
        where = f"{_ITEMS} AND (exchange, place) < (?, ?) ORDER BY exchange DESC, place DESC"
        rows, more = self._page(limit, where, key, *before)
        return self._with_text(key, rows[::-1]), more

    def item(self, key: str, id: str) -> Json | None:
        return next(iter(self._select(key, "item_id = ?", id)), None)

    def of_run(self, key: str, run_id: str) -> list[Json]:
        return self._select(key, "run_id = ?", run_id)

    def runs_with(self, key: str, name: str) -> list[str]:
        """The runs that have an item of that name."""
        sql = f"SELECT run_id {_ITEMS} AND item_id = run_id || ':' || ?"
        return [id for (id,) in self._database.query(sql, key, name)]

    def messages(self, key: str, first: int, last: int) -> list[Json]:
        """The items of those exchanges, less tool calls and reasoning."""
        types = "json_extract(body, '$.type') IN ('userMessage', 'agentMessage', 'other')"
        return self._select(key, f"exchange BETWEEN ? AND ? AND {types}", first, last)

    def mirrored(self, key: str) -> list[Json]:
        return self._select(key, "run_id IS NULL AND json_extract(body, '$.mirrored')")

    def starting_with(self, key: str, prefix: str) -> list[Json]:
        """The items whose ids start so."""
        return self._select(key, "item_id BETWEEN ? AND ?", prefix, f"{prefix}\uffff")

    def exchanges(self, key: str, before: int, limit: int) -> list[int]:
        """The numbers of the newest exchanges before one, newest first."""
        sql = f"SELECT DISTINCT exchange {_ITEMS} AND exchange < ? ORDER BY exchange DESC LIMIT ?"
        return [number for (number,) in self._database.query(sql, key, before, limit)]

    def sizes(self) -> dict[str, int]:
        """Bytes of record, by chat."""
        sql = "SELECT chat_key, SUM(length(body)) FROM events GROUP BY 1"
        return dict(self._database.query(sql))

    def _drop_superseded(self, sql: sqlite3.Connection, key: str, event: Json) -> None:
        delete = "DELETE FROM events WHERE chat_key = ?1"
        if id := event.get("id"):
            since = "SELECT seq FROM events WHERE chat_key = ?1 AND item_id = ?2 AND type = 'item'"
            sql.execute(f"{delete} AND seq >= ({since}) AND item_id = ?2", (key, id))
        elif run_id := event.get("runId"):
            sql.execute(f"{delete} AND run_id = ?2", (key, run_id))
        else:
            sql.execute(delete, (key,))

    def _order_of(self, key: str, event: Json) -> Order:
        seq = event["seq"]
        find, query = f"SELECT exchange, place {_ITEMS}", self._database.query
        for exchange, place in query(f"{find} AND item_id = ?", key, event["id"]):
            return exchange, place
        siblings = query(f"{find} AND run_id = ? LIMIT 1", key, event.get("runId"))
        return siblings[0][0] if siblings else seq, event["item"].get("order", (0, seq))[1]

    def _page(self, limit: int, where: str, *values: object) -> tuple[list[Any], bool]:
        """As many rows as fit, but at least one, and whether there are more."""
        sizes = self._database.query(f"SELECT length(body) {where} LIMIT ?", *values, limit + 1)
        count = total = 0
        for (size,) in sizes[:limit]:
            total += size
            if count and total > MAX_PAGE_BYTES:
                break
            count += 1
        rows = self._database.query(f"SELECT {_COLUMNS} {where} LIMIT ?", *values, count)
        return rows, len(sizes) > count

    def _select(self, key: str, condition: str, *values: object) -> list[Json]:
        rows = self._database.query(f"SELECT {_COLUMNS} {_ITEMS} AND {condition}", key, *values)
        return self._with_text(key, sorted(rows, key=lambda row: row[4:6]))

    def _with_text(self, key: str, rows: Sequence[Any]) -> list[Json]:
        items = [_event(row)["item"] for row in rows]
        sql = "SELECT body FROM events WHERE chat_key = ? AND seq > ? AND item_id = ? ORDER BY seq"
        for (seq, *_), item in zip(rows, items, strict=True):
            if item.get("unfinished"):
                pieces = self._database.query(sql, key, seq, item["id"])
                item["text"] = item.get("text", "") + "".join(json.loads(p) for (p,) in pieces)
        return items


def _event(row: Sequence[Any]) -> Json:
    seq, type, id, run_id, exchange, place, body = row
    event = {"seq": seq, "type": type}
    about = {name: value for name, value in (("id", id), ("runId", run_id)) if value}
    if type == "item":
        event["item"] = json.loads(body) | about | {"order": [exchange, place]}
    elif type == "text":
        event["text"] = json.loads(body)
    return event | about
