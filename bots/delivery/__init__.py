"""Connects an adapter to the application: sends its outbox, paces that, and runs its long tasks."""
