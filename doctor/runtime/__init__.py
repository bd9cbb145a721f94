"""The supervision runtime. Its dependencies are the `runtime` extra."""
