"""Reads and writes files of lessons.

`reading` chooses a reader from the subpackages, and the reader hands its lessons to a `collector`. `writing` exports
the lessons that `selection` chooses.
"""
