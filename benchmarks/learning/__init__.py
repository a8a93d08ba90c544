"""Measures how well lessons are recalled, for the right messages and no others. docs/results has the figures."""
