"""The store as a whole."""

from pathlib import Path

from doctor.runtime.store.audit import AuditLog
from doctor.runtime.store.chats import ChatTable
from doctor.runtime.store.database import Database
from doctor.runtime.store.locks import Locks
from doctor.runtime.store.messages import MessageTable, RunTable

FILE_NAME = "chats.sqlite"


class Store:
    """Touches the disk only when it is used. Calls inside `transaction()` take effect together."""

    def __init__(self, folder: Path) -> None:
        self.database = Database(folder / FILE_NAME)
        self.transaction = self.database.transaction
        self.chats = ChatTable(self.database)
        self.messages = MessageTable(self.database)
        self.runs = RunTable(self.database, self.messages)
        self.audit = AuditLog(self.database)
        self.locks = Locks(folder / "locks")

    def close(self) -> None:
        self.database.close()
