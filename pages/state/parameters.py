"""The values that a visitor has chosen for the learner's parameters, and their wording."""

from typing import Any

import streamlit as st

from mlcore.evolution.settings import (
    PARAMETERS,
    PUBLISHED,
    PUBLISHED_FORMULAS,
    SEED,
    Settings,
)
from mlcore.learners.registry import make_learner
from mlcore.metrics import METRICS
from mlcore.support.parameters import MODEL, Parameter

PRESETS: dict[str, tuple[str, dict[str, Any]]] = {
    "Recommended": ("gc-k", {}),
    "As published": ("gc-k", PUBLISHED),
    "GEP-MLC: formulas": ("gep-mlc", {}),
    "GEP-MLC as published": ("gep-mlc", PUBLISHED_FORMULAS),
    "BR-GEPCLASS: labels apart": ("br-gepclass", {}),
    "LP-GEPCLASS: label sets": ("lp-gepclass", {}),
}
"""A learner, and where the settings differ from its defaults."""
LEARNER = Parameter(
    MODEL, "Learner", "", "gc-k", str, choices=tuple({name: 0 for name, _ in PRESETS.values()})
)
DECLARED = {**PARAMETERS, "seed": SEED, "learner": LEARNER}
BY_PRESET = ("learner", "genome", "populations")
MOST_GENERATIONS = int(max(PARAMETERS["generations"].limits or ()))

_WORDS: dict[Any, str] = {name: metric.title for name, metric in METRICS.items()} | {
    "any": "Any rule gives its labels",
    "weighted": "Weighted: points add up",
    "first": "First rule gives all labels",
    "per_label": "one for each label",
    "combinations": "Combinations (GC-k)",
    "single": "Single labels (GC-1)",
}


def defaults(learner: str | None = None) -> dict[str, Any]:
    learner = learner or LEARNER.default
    return vars(make_learner(learner).checked()) | {"learner": learner, "seed": SEED.default}


def unusual(values: dict[str, Any]) -> dict[str, Any]:
    """Return the values that are not their learner's defaults, and the learner, unless GC-k."""
    usual = defaults(values["learner"]) | {"learner": LEARNER.default}
    return {name: value for name, value in values.items() if value != usual[name]}


def chosen() -> dict[str, Any]:
    """Return the visitor's value for each of `DECLARED`."""
    if "settings" not in st.session_state:
        st.session_state.settings = defaults()
    values = st.session_state.settings
    if values["voting"] not in _as_settings(values).votings:  # A link may ask for anything.
        values["voting"] = "any"
    values["learner"] = _as_settings(values).family
    return values


def _as_settings(values: dict[str, Any]) -> Settings:
    return Settings(**{name: values[name] for name in PARAMETERS})


def settings() -> Settings:
    return _as_settings(chosen()).applicable()


def learner() -> Any:
    return make_learner(chosen()["learner"], **vars(settings()), random_state=chosen()["seed"])


def value_text(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "usual", True: "on", False: "off"}[value]
    return _WORDS.get(value, value) if isinstance(value, str) else f"{value:,.12g}"


def values_text(values: dict[str, Any]) -> str:
    return ", ".join(f"{DECLARED[name].title}: {value_text(own)}" for name, own in values.items())
