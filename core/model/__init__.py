"""All torch code: backbones, diverse decoding, memory and voice. No Redis."""
