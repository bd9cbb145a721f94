"""JSON5, YAML and TOML as values that know their place; lossless edits; safe writes."""
