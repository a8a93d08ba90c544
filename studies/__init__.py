"""The experiments of the two papers that tutee implements, repeated."""
