"""Chats, their records and bindings, and the audit log, in one SQLite database."""
