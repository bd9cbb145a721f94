"""The table of runs: each acknowledged message, and how far its delivery got."""

from doctor.runtime.store.database import Database
from doctor.runtime.store.records import Run

_OPEN = "state IN ('queued', 'running')"


class RunTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, chat_key: str, id: str) -> Run | None:
        return next(iter(self._select("chat_key = ? AND id = ?", chat_key, id)), None)

    def open(self, chat_key: str) -> list[Run]:
        """The unfinished runs, in the order of their acceptance."""
        return self._select(f"chat_key = ? AND {_OPEN} ORDER BY rowid", chat_key)

    def cancelled(self, chat_key: str) -> list[Run]:
        """Those that were stopped before they reached Codex, in the order of their acceptance."""
        where = "chat_key = ? AND state = 'aborted' AND delivery = 'unsent' ORDER BY rowid"
        return self._select(where, chat_key)

    def latest(self, chat_key: str) -> Run | None:
        return next(iter(self._select("chat_key = ? ORDER BY rowid DESC LIMIT 1", chat_key)), None)

    def busy_chats(self) -> set[str]:
        return {key for (key,) in self._database.query(f"SELECT chat_key FROM runs WHERE {_OPEN}")}

    def accept(self, run: Run) -> None:
        """Put the run at the end of its chat. A retry moves there from where it failed."""
        with self._database.transaction() as sql:
            sql.execute("REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", run)

    def save(self, run: Run) -> None:
        with self._database.transaction() as sql:
            sql.execute(
                "UPDATE runs SET state = ?, delivery = ?, turn_id = ?, error = ? "
                "WHERE chat_key = ? AND id = ?",
                (run.state, run.delivery, run.turn_id, run.error, run.chat_key, run.id),
            )

    def _select(self, where: str, *values: object) -> list[Run]:
        sql = f"SELECT {', '.join(Run._fields)} FROM runs WHERE {where}"
        return [Run(*row) for row in self._database.query(sql, *values)]
