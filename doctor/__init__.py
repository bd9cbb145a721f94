"""Migrate, validate and run OpenClaw's Codex supervision."""

__version__ = "0.1.0"
