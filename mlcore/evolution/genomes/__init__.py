"""The kinds of genome."""
