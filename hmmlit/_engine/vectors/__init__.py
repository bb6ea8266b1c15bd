"""Vectors of eight floats, and the instructions that kernels run on them."""
