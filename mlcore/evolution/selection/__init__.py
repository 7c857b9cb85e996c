"""Choosing a model's rules from those that evolution found."""
