"""Fits the classifiers that keep a persona decent, and measures them."""
