"""Choosing rules for classes: a list, in which the first rule that a row meets decides."""
