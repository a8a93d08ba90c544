"""A Llama that only reads and writes, compiled for the processor by numba. docs/performance.md has the reasons."""
