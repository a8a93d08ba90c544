"""Reads text within limits from one file, from a zip or folder of files, or from JSON of any size."""
