"""Chats, their messages and bindings, and the audit log, in one SQLite database."""
