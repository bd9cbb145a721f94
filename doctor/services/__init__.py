"""Runs `serve` or `node` as a user service of systemd or launchd."""
