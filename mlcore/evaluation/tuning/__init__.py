"""Finding out which values of GC-k's parameters are better. Start at `sweeps.py`."""
