"""The weights that a lesson trains."""
