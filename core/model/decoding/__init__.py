"""Turns a backbone's token probabilities into distinct candidates."""
