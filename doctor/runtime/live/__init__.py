"""Supervises the sessions that run in Codex's daemon: inbox, watching and control."""
