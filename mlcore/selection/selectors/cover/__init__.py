"""Choosing rules that each give their labels by themselves: a set cover. See `select`."""
