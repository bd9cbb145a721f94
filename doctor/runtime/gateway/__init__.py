"""The gateway: its WebSocket server and its methods."""
