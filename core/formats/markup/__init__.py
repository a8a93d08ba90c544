"""Converts between markup and a plain text with its formatting."""
