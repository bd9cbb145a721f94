"""Rules that yield edits and know no file format."""
