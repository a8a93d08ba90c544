"""Finds what a person said earlier in a chat that bears on their message. `recall.py` is the place to start."""
