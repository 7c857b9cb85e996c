"""Learners as people type them: `pcc`, or `gc-k:voting=weighted:generations=50`."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from mlcore.evolution.settings import PARAMETERS, SEED, Settings
from mlcore.learners.registry import make_learner
from mlcore.support.errors import DataError
from mlcore.support.key_values import pairs
from mlcore.support.messages import named, quoted

OF_THE_THESIS = ["gc-k", "gc-1", "gep-mlc", "br-gepclass", "lp-gepclass"]
OF_THE_THESIS += ["br-tree", "lp-tree", "rakel", "ml-knn", "clr", "bp-mll"]

_VARIANTS = {
    "gc-1": "GC-k with one label to a rule.",
    "gc-k-published": "GC-k as the thesis has it, which predicts nearly every label.",
    "gep-mlc": "Evolves formulas, each of which gives a label when its value is above 0.",
    "gep-mlc-published": "GEP-MLC as the thesis has it, which predicts nearly every label.",
    "br-gepclass": "Evolves rules for each label, in a population of its own.",
    "lp-gepclass": "Evolves rules for whole label sets. The first rule that fires decides.",
}


def learner_of(text: str, common: Mapping[str, str] | None = None) -> Any:
    """Return the learner of `NAME:KEY=VALUE:...`, with those `common` settings that it has."""
    name, *words = (word.strip() for word in text.split(":"))
    try:
        learner = make_learner(name.lower())
    except ValueError as error:
        raise DataError(str(error)) from error
    known = learner.get_params()
    usable = {key: value for key, value in (common or {}).items() if key in known}
    return configure(learner, usable | pairs(name, words, "generations=50"), name)


def description(name: str) -> str:
    """Say in a line what one of the `LEARNERS` is."""
    return _VARIANTS.get(name) or (inspect.getdoc(make_learner(name)) or "").partition("\n")[0]


def configure(learner: Any, texts: Mapping[str, str], name: str) -> Any:
    """Set parameters from their texts, or say which is wrong."""
    known = learner.get_params()
    if unknown := [key for key in texts if key not in known]:
        raise DataError(f"{name} has no parameter {quoted(unknown[0])}. Use {named(known, 99)}.")
    learner.set_params(**{key: _value(learner, key, text) for key, text in texts.items()})
    try:
        learner.checked()
    except (TypeError, ValueError) as error:
        raise DataError(f"{name}: {error}") from error
    return learner


def _value(learner: Any, key: str, text: str) -> Any:
    if key == "random_state":
        return SEED.parse("The seed", text)
    if key in PARAMETERS and isinstance(learner, Settings):
        return PARAMETERS[key].parse(key, text)
    if isinstance(getattr(learner, key), bool):
        return PARAMETERS["archive"].parse(key, text)
    value: Any = None if text.lower() == "none" else text
    for kind in (float, int):
        with suppress(ValueError):
            value = kind(text)
    if key == "n_jobs" and not (value and isinstance(value, int)):
        raise DataError("n_jobs must be a number of threads, or -1 for all.")
    return value
