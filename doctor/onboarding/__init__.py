"""Switches supervision on, and installs the plugins that it and the hook need."""
