"""These now live in `mlcore/metrics/uncertainty.py`."""

from mlcore.metrics.uncertainty import *  # noqa: F403
