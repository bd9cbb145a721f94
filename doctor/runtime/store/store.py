"""The store as a whole."""

from pathlib import Path

from doctor.runtime.store.audit import AuditLog
from doctor.runtime.store.chats import ChatTable
from doctor.runtime.store.database import Database
from doctor.runtime.store.events import EventTable
from doctor.runtime.store.leases import LeaseTable
from doctor.runtime.store.locks import Locks
from doctor.runtime.store.remote import LimitTable, OutgoingTable, RemoteChatTable
from doctor.runtime.store.runs import RunTable

FILE_NAME = "chats.sqlite"


class Store:
    """All tables, opened on first use. Calls inside `transaction()` take effect together."""

    def __init__(self, folder: Path) -> None:
        self.database = Database(folder / FILE_NAME)
        self.transaction = self.database.transaction
        self.chats = ChatTable(self.database)
        self.events = EventTable(self.database)
        self.runs = RunTable(self.database)
        self.audit = AuditLog(self.database)
        self.leases = LeaseTable(self.database)
        self.remote_chats = RemoteChatTable(self.database)
        self.outgoing = OutgoingTable(self.database)
        self.limits = LimitTable(self.database)
        self.locks = Locks(folder / "locks")

    def close(self) -> None:
        self.database.close()
