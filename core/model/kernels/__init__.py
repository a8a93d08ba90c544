"""The arithmetic of a language model, compiled for the processor by numba. See docs/internals/backbones.md."""
