"""OpenClaw's gateway protocol, as both ends of a connection need it."""
