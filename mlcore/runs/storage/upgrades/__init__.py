"""Converters from the formats of earlier releases. No other code knows of those formats."""
