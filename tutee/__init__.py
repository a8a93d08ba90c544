"""The command line: wires the rest together and supervises child processes."""
