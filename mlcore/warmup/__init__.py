"""Compiling the kernels on all cores, before they are needed."""
