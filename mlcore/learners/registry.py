"""The learners by name."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any

from mlcore.evolution.settings import FAMILIES, PUBLISHED, PUBLISHED_FORMULAS
from mlcore.learners import classic, probabilistic
from mlcore.learners.black_box.learner import BlackBox
from mlcore.learners.ender import ENDER
from mlcore.learners.gc import GCClassifier
from mlcore.learners.rule_learner import RuleLearner
from mlcore.rules.files.model_file import SavedModel
from mlcore.support.errors import DataError

_VARIANTS: dict[str, tuple[dict[str, Any], str]] = {
    "gc-k-weighted": (
        {"voting": "weighted"},
        "Evolves rules whose points are added up: longer to read than GC-k, and often better.",
    ),
    "gc-1": ({"consequents": "single"}, "GC-k with one label to a rule."),
    "gc-k-published": (PUBLISHED, "GC-k as the thesis has it, which predicts nearly every label."),
    "gep-mlc": (
        FAMILIES["gep-mlc"],
        "Evolves formulas, each of which gives a label when its value is above 0.",
    ),
    "gep-mlc-published": (
        PUBLISHED_FORMULAS,
        "GEP-MLC as the thesis has it, which predicts nearly every label.",
    ),
    "br-gepclass": (
        FAMILIES["br-gepclass"],
        "Evolves rules for each label, in a population of its own.",
    ),
    "lp-gepclass": (
        FAMILIES["lp-gepclass"],
        "Evolves rules for whole label sets. The first rule that fires decides.",
    ),
}
"""Settings of `GCClassifier` that have a name, and what each is."""

LEARNERS: Mapping[str, Callable[..., Any]] = MappingProxyType(
    {
        "gc-k": GCClassifier,
        **{name: partial(GCClassifier, **settings) for name, (settings, _) in _VARIANTS.items()},
        **classic.BY_NAME,
        **probabilistic.BY_NAME,
        "ender": ENDER,
        "black-box": BlackBox,
    }
)

MOST_WANTED = {
    "gc-k": "short rules",
    "gc-k-weighted": "rules with points",
    "black-box": "strong, but unreadable",
    "br-tree": "decision trees",
    "constant": "the baseline",
}
"""The learners that a comparison begins with, and a few words for each."""

OF_THE_THESIS = ["gc-k", "gc-1", "gep-mlc", "br-gepclass", "lp-gepclass"]
OF_THE_THESIS += ["br-tree", "lp-tree", "rakel", "ml-knn", "clr", "bp-mll"]


def description(name: str) -> str:
    """Say in a line what one of the `LEARNERS` is."""
    text = _VARIANTS[name][1] if name in _VARIANTS else LEARNERS[name].__doc__ or ""
    return text.partition("\n")[0]


def make_learner(name: str, **parameters: Any) -> Any:
    """Return a new estimator of one of the `LEARNERS`."""
    return _with_parameters(name, parameters)


def _with_parameters(name: str, parameters: Mapping[str, Any]) -> Any:
    if name not in LEARNERS:
        raise ValueError(f"There is no learner {name!r}. Choose from: {', '.join(LEARNERS)}.")
    learner = LEARNERS[name]()
    known = learner.get_params()
    if unknown := [key for key in parameters if key not in known]:
        raise ValueError(f"{name} has no parameter {unknown[0]!r}. It has: {', '.join(known)}.")
    return learner.set_params(**parameters)


def load_model(path: str | os.PathLike[str]) -> RuleLearner:
    """Return the fitted estimator that a model file, or a text file of rules, holds."""
    return restored(SavedModel.load(path), Path(path).name)


def restored(saved: SavedModel, name: str) -> RuleLearner:
    try:
        learner = _with_parameters(saved.learner, saved.settings)
        if not isinstance(learner, RuleLearner):
            raise ValueError(f"{saved.learner} learns no rules.")
    except ValueError as error:
        raise DataError(f"{name} cannot be opened: {error}") from error
    return learner.restore(saved)
