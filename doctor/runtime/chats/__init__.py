"""Chats: continued Codex sessions and ordinary ones, with their turns and their approvals."""
