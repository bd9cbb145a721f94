"""Migrations of a config. They yield edits of values, and know no file format."""
