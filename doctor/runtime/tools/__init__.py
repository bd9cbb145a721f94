"""The tools through which an agent supervises Codex sessions."""
