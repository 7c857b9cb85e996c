"""Bringing a model up to date with new rows. Start at `updating.py`."""
