"""The gateway client that commands use."""
