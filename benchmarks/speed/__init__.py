"""Offers and lessons beside transformers and llama.cpp. docs/results/speed.md has the method."""
