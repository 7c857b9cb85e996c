"""Rules as text, both ways. `rules/parsing.py` is the way in for typed rules."""
