"""Choosing rules whose points are added up: a scorecard. See `select`."""
