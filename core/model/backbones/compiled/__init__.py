"""The backbone for models of the Llama family on a CPU, which runs on `core.model.kernels`."""
