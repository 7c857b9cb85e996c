"""The model: conditions, rule sets, and their text and files."""
