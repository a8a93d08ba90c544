"""Measures how good a character is to talk to."""
