"""A Llama's forward pass, compiled for the processor by numba. docs/performance.md explains why."""
