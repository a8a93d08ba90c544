"""The personas that a worker holds, and how each catches up with its log. `persona_cache.py` is the way in."""
