"""Switching supervision on, where that is possible and allowed."""
