"""The arithmetic of a language model, compiled for the processor by numba. docs/performance.md explains why."""
