"""Every Redis key. `keys.py` lists them."""
