"""Pairing of nodes, and the hosts that are nodes."""
