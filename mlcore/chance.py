"""Could this gain be chance?"""

from typing import Any

from scipy.special import xlogy


def doubt(hits: Any, rows: Any) -> Any:
    """Return the nats that it takes to say which of some rows are the hits."""
    return xlogy(rows, rows) - xlogy(hits, hits) - xlogy(rows - hits, rows - hits)
