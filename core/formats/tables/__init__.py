"""Reads sheets that have a column of messages and a column of replies: CSV, TSV and xlsx."""
