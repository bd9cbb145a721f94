"""Leases: which runner owns a thread, and which client owns a chat's approvals."""
