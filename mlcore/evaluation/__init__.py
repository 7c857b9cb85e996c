"""Judging models on data."""
