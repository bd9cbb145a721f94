"""TOML, with values decoded by tomlkit, edited as text. Nothing is ever dumped."""
