"""Importing a file: who may do it, what it adds to a log, and what its sender is told. Start at `planning`."""
