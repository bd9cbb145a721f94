"""Reads an OpenClaw config the way OpenClaw does."""
