"""Packaging the runtime for OpenClaw, and proving a package whole and working."""
