"""Sends what is in a platform's outbox."""
