"""Makes the offers and direct replies for the messages that wait. `answering.py` is the way in."""
