"""Reads YAML with ruamel.yaml, and edits it as text. Nothing is ever dumped."""
