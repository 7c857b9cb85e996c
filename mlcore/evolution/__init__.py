"""Gene expression programming over row bitsets, one generation a call."""
