"""The conversation rules, once for all platforms. Pure: no I/O, no clock."""
