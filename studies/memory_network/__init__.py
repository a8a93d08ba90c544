"""The memory network of Weston's "Dialog-based Language Learning", and the ways it learns from a teacher."""
