"""Plain values that every other layer uses. Nothing here does any input or output."""
