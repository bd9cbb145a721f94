"""YAML, read through ruamel.yaml's events and edited as text. Nothing is ever dumped."""
