"""The upkeep of answers: listing, showing and changing them, and giving their present text."""
