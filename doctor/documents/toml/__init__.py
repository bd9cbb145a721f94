"""Reads TOML and edits it as text. tomlkit decodes the values.

tomlkit cannot write it back: it reorders tables, mixes line endings and drops comments.
"""
