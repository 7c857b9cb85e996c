"""Parsers. Each makes a `RawTable` of one format's bytes, and leaves its meaning to others."""
