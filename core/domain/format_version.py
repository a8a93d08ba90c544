"""The version of the format in which tutee stores its data, both in Redis and in backups."""

FORMAT_VERSION = 2
