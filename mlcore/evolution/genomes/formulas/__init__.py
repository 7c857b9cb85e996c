"""GEP-MLC: plain GEP over arithmetic, whose individuals are discriminant functions."""
