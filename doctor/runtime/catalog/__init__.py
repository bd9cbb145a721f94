"""The operator's catalog: listing, reading and archiving native Codex sessions."""
