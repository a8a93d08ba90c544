"""Takes forgotten text out of a log, and out of every place that it was copied to."""
