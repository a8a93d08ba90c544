"""Reads the files in which ChatterBot and QnA Maker keep what a bot says."""
