"""Prints the results of operations."""
