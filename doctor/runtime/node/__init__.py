"""A node: this machine's sessions, offered to a gateway elsewhere."""
