"""Builds the bundle for OpenClaw, and verifies packages."""
