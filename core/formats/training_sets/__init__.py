"""Reads and writes the JSON layouts that models are trained on, and tutee's own JSON Lines."""
