"""The gateway: its methods, and the WebSocket server that offers them."""
