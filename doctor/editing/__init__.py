"""Turns edits of values into edits of files, and saves them."""
