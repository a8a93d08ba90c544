"""Runs the chat rules against the store: events, the long tasks that they queue, and files."""
