"""From scores or probabilities to label sets. Nothing here needs numba."""
