"""Writes files so that a crash, a full disk or another writer loses nothing."""
