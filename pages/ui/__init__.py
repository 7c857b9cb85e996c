"""Widgets that keep no state of their own."""
