"""Offers and lessons beside transformers and llama.cpp. docs/performance.md has the method."""
