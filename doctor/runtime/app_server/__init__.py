"""The one place that speaks the Codex App Server protocol."""
