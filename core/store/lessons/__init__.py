"""Personas' logs, and what workers compute from them."""
