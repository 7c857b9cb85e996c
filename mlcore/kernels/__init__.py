"""What all compiled code shares, and every use of numba's internals."""
