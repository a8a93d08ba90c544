"""Chooses a model for the machine and downloads it. A command can use this early, since it needs no torch."""
