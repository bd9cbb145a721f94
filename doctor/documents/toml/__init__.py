"""TOML, checked and decoded by tomlkit and edited as text. Nothing is ever dumped."""
