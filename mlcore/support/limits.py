"""How much a file or a rule may hold. docs/limits.md states these."""

from mlcore.support.errors import DataError

MAX_BYTES = 2**30
MAX_FEATURES = 200_000
MAX_LABELS = 10_000
MAX_MODEL_BYTES = 100 * 2**20
MAX_DEPTH = 120
"""The longest genomes stay under this, and Python compiles no more than 200 nested brackets."""


def check_size(where: str, size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(
            f"{where} is over the limit of {MAX_BYTES / 2**30:g} GiB once unpacked. "
            "Use fewer rows or columns."
        )


def check_counts(where: str, *, features: int = 0, labels: int = 0, columns: int = 0) -> None:
    """`columns` is for a file whose labels are not yet told from its features."""
    for count, limit, what in (
        (features, MAX_FEATURES, "features"),
        (labels, MAX_LABELS, "labels"),
        (columns, MAX_FEATURES + MAX_LABELS, "columns"),
    ):
        if count > limit:
            raise DataError(
                f"{where}: {count:,} {what} are too many. The limits are {MAX_FEATURES:,} "
                f"features and {MAX_LABELS:,} labels."
            )
