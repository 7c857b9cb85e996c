"""The learners by name."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any

from mlcore.evolution.settings import FORMULAS, PUBLISHED_FORMULAS
from mlcore.learners import classic, probabilistic
from mlcore.learners.ender import ENDER
from mlcore.learners.gc import GCClassifier
from mlcore.learners.rule_learner import RuleLearner
from mlcore.rules.model_file import SavedModel
from mlcore.support.errors import DataError

LEARNERS: Mapping[str, Callable[..., Any]] = MappingProxyType(
    {
        "gc-k": GCClassifier,
        "gc-1": partial(GCClassifier, consequents="single"),
        "gc-k-published": GCClassifier.as_published,
        "gep-mlc": partial(GCClassifier, **FORMULAS),
        "gep-mlc-published": partial(GCClassifier, **PUBLISHED_FORMULAS),
        "br-gepclass": partial(GCClassifier, populations="per_label", consequents="single"),
        "lp-gepclass": partial(GCClassifier, voting="first"),
        **classic.BY_NAME,
        **probabilistic.BY_NAME,
        "ender": ENDER,
    }
)


def make_learner(name: str, **parameters: Any) -> Any:
    """Return a new estimator of one of the `LEARNERS`."""
    if name not in LEARNERS:
        raise ValueError(f"There is no learner {name!r}. Choose from: {', '.join(LEARNERS)}.")
    learner = LEARNERS[name]()
    known = learner.get_params()
    if unknown := [key for key in parameters if key not in known]:
        raise ValueError(f"{name} has no parameter {unknown[0]!r}. It has: {', '.join(known)}.")
    return learner.set_params(**parameters)


def load_model(path: str | os.PathLike[str]) -> RuleLearner:
    """Return the fitted estimator that a model file holds."""
    saved = SavedModel.load(path)
    try:
        learner = make_learner(saved.learner, **saved.settings)
        if not isinstance(learner, RuleLearner):
            raise ValueError(f"{saved.learner} learns no rules.")
    except (TypeError, ValueError) as error:
        raise DataError(f"{Path(path).name} cannot be opened: {error}") from error
    return learner._restore(saved)
