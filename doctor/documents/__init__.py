"""Reads JSON5, YAML and TOML with each value's place, edits them losslessly, and writes safely."""
