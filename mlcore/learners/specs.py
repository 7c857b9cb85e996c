"""Learners as people type them: `pcc`, or `gc-k:voting=weighted:generations=50`."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from mlcore.evolution.settings import SEED, Settings
from mlcore.learners.registry import make_learner
from mlcore.support.errors import DataError
from mlcore.support.key_values import pairs
from mlcore.support.messages import named, quoted
from mlcore.support.parameters import NOT_ZERO, SEARCH, Parameter, declared

# scikit-learn checks these itself, but cannot read them from text.
_GENERAL = {
    "random_state": SEED,
    "n_jobs": Parameter(SEARCH, "Threads", "How many share the work. -1 is all.", 1, int, NOT_ZERO),
    "warm_start": Parameter(SEARCH, "Warm start", "Go on from the last fit.", False, bool),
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


def configure(learner: Any, texts: Mapping[str, str], name: str) -> Any:
    """Set parameters from their texts, or say which is wrong."""
    known = learner.get_params()
    if unknown := [key for key in texts if key not in known]:
        raise DataError(f"{name} has no parameter {quoted(unknown[0])}. Use {named(known, 99)}.")
    parameters = _GENERAL | declared(learner)
    try:
        for key, text in texts.items():
            called = "The seed" if key == "random_state" else key
            value = parameters[key].parse(called, text)
            if isinstance(value, float) and not isinstance(learner, Settings):
                # A progress file's keys print the parameters, so C=1 must not become C=1.0.
                with suppress(ValueError):
                    value = int(text)
            learner.set_params(**{key: value})
        learner.checked()
    except ValueError as error:
        raise DataError(f"{name}: {error}") from error
    return learner
