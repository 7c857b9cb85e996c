"""Parsers. Each turns one format's bytes into a `Table`, and leaves its meaning to the caller."""
