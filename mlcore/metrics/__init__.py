"""Scores of predictions, the baselines beside them, and which of them suit a model.

Start at `scoring.py`. `catalogue.py` lists the metrics.
"""

from mlcore.metrics.baseline import Baseline as Baseline
from mlcore.metrics.baseline import baseline_scores as baseline_scores
from mlcore.metrics.baseline import commonest_of as commonest_of
from mlcore.metrics.catalogue import METRICS
from mlcore.metrics.scoring import alpha_evaluation, evaluate, precision_at, score
from mlcore.metrics.scoring import label_scores as label_scores
from mlcore.metrics.targets import Target as Target
from mlcore.metrics.targets import common_target as common_target
from mlcore.metrics.targets import meaningful_metrics as meaningful_metrics
from mlcore.metrics.targets import metric_for, suited_metrics, target_of

__all__ = [
    "METRICS",
    "alpha_evaluation",
    "evaluate",
    "metric_for",
    "precision_at",
    "score",
    "suited_metrics",
    "target_of",
]
