"""Finding the labels that are probably missing or wrong. Start at `search.py`."""
