"""Moves the retired codex-supervisor plugin to `supervision`, and guards access."""
