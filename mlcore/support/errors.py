"""The one error that bad input raises."""


class DataError(ValueError):
    """Input that cannot be used. The message says where the fault is and what to do."""
