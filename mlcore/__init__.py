"""Learn, read and apply multi-label rules."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mlcore.support.version import __version__ as __version__

if TYPE_CHECKING:
    from mlcore.data.loading import load_dataset
    from mlcore.evaluation.checking.in_python import check_rules
    from mlcore.evaluation.suspects.in_python import suspect_labels
    from mlcore.learners.gc import GCClassifier
    from mlcore.learners.registry import LEARNERS, load_model, make_learner
    from mlcore.notebook.dashboard import explore
    from mlcore.notebook.fitness_chart import fitness_chart
    from mlcore.notebook.rule_scores import rule_scores
    from mlcore.support.errors import DataError

__all__ = [
    "LEARNERS",
    "DataError",
    "GCClassifier",
    "check_rules",
    "explore",
    "fitness_chart",
    "load_dataset",
    "load_model",
    "make_learner",
    "rule_scores",
    "suspect_labels",
]

# Imported on first use, so that the command line starts at once.
_MODULES = {
    "DataError": "mlcore.support.errors",
    "GCClassifier": "mlcore.learners.gc",
    "LEARNERS": "mlcore.learners.registry",
    "check_rules": "mlcore.evaluation.checking.in_python",
    "explore": "mlcore.notebook.dashboard",
    "fitness_chart": "mlcore.notebook.fitness_chart",
    "load_dataset": "mlcore.data.loading",
    "load_model": "mlcore.learners.registry",
    "make_learner": "mlcore.learners.registry",
    "rule_scores": "mlcore.notebook.rule_scores",
    "suspect_labels": "mlcore.evaluation.suspects.in_python",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'mlcore' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
