"""Plain values that every other layer uses. Nothing here does any input or output."""

FORMAT_VERSION = 2  # of the format in which tutee stores its data, both in Redis and in backups
