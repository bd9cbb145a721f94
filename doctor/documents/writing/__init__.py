"""Changing files so that no crash, full disk or rival writer loses anything."""
