"""Keeps a persona decent whatever its model writes. `guard.py` is the way in."""
