"""The chat commands, which are the same on every platform. `table.py` lists them."""
