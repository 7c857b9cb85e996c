"""The columns that a download of predictions adds to a file, which never hold true labels."""

PREDICTED, PROBABILITY = "predicted ", "probability "
"""A label's name follows each."""
REASONS = "rules behind them"


def is_called_an_answer(heading: str) -> bool:
    return f"{heading} ".startswith((PREDICTED, PROBABILITY, f"{REASONS} "))
