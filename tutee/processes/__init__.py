"""Starts and supervises what a command needs: the private Redis, a worker and the bots."""
