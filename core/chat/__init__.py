"""The rules of every chat: an event and the stored state go in, and the new state and some effects come out.

They are pure. They read through a `StoreReader`, name no platform, and hold no sentence. `rules.py` is the way in.
"""
