"""All code that uses torch: backbones, decoding, memory and voice. Nothing here uses Redis."""
