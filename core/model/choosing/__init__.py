"""Chooses which of the generated candidates a person gets as a direct reply. `chooser.py` is the way in."""
