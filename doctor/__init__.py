"""Migrate, validate and run OpenClaw's Codex supervision."""

__version__ = "0.2.0"
