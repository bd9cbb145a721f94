"""Prints findings as text, JSON, SARIF, GitHub annotations and JUnit."""
