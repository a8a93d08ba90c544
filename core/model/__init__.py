"""The models: backbones, decoding, memory and voice. Start at `responder.py`. Nothing here uses Redis."""
