"""Live checks of this machine, each with a deadline."""
