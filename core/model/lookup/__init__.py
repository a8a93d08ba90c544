"""Finds taught answers for askers and for teachers' searches, without generating anything."""
