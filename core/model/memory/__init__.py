"""Finds the taught replies that fit a message, so that a single lesson takes effect at once."""

from core.model.memory.recall import Match, Memory

__all__ = ["Match", "Memory"]
