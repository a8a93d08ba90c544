"""Finds the taught replies that fit a message. This is what makes one lesson stick at once."""

from core.model.memory.recall import Match, Memory

__all__ = ["Match", "Memory"]
