"""Pure functions from a config to findings."""
