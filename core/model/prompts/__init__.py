"""Chooses what a prompt shows, and writes it in the format that suits a model."""
