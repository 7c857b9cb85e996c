"""The values that a visitor has chosen for the learner's parameters, and their wording."""

from collections.abc import Mapping
from copy import copy
from textwrap import shorten
from typing import Any

from mlcore.evolution.settings import (
    PARAMETERS,
    PUBLISHED,
    PUBLISHED_FORMULAS,
    SEED,
    Settings,
)
from mlcore.learners.registry import make_learner
from mlcore.metrics import METRICS
from mlcore.runs.jobs.studies import Spec, Study
from mlcore.runs.record import Record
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

_LONGEST_GUIDANCE = 100  # Characters: enough to know it by, in a caption of a line or two.
_WORDS: dict[Any, str] = {name: metric.title for name, metric in METRICS.items()} | {
    "any": "Any rule gives its labels",
    "weighted": "Weighted: points add up",
    "first": "First rule gives all labels",
    "per_label": "one for each label",
    "combinations": "Combinations (GC-k)",
    "single": "Single labels (GC-1)",
}


class ChosenSettings(dict[str, Any]):
    """A value for each of `DECLARED`: at first, a learner's defaults. It is never changed."""

    def __init__(self, learner: str | None = None) -> None:
        learner = learner or LEARNER.default
        super().__init__(vars(make_learner(learner).checked()), learner=learner, seed=SEED.default)

    @classmethod
    def of_run(cls, record: Record) -> "ChosenSettings":
        """Return what a run would go on under."""
        return cls().updated(vars(record.settings) | {"seed": record.seed})

    @classmethod
    def of_model(cls, record: Record) -> "ChosenSettings":
        """Return what a run's model was learned under."""
        return cls.of_run(record).updated(
            vars(record.settings_at(record.kept)) | {"generations": record.kept}
        )

    def updated(self, values: Mapping[str, Any]) -> "ChosenSettings":
        (other := copy(self)).update(values)
        settings = Settings(**{name: other[name] for name in PARAMETERS})
        if settings.voting not in settings.votings:  # A link may ask for anything.
            settings.voting = other["voting"] = settings.votings[0]
        other["learner"] = settings.family
        return other

    @property
    def settings(self) -> Settings:
        return Settings(**{name: self[name] for name in PARAMETERS}).applicable()

    @property
    def spec(self) -> Spec:
        return self["learner"], vars(self.settings) | {"random_state": self["seed"]}

    @property
    def non_default(self) -> dict[str, Any]:
        """The values that are not their learner's defaults, and the learner, unless GC-k."""
        usual = ChosenSettings(self["learner"]) | {"learner": LEARNER.default}
        return {name: value for name, value in self.items() if value != usual[name]}


def value_text(value: Any, name: str = "") -> str:
    if name == "guidance":
        return "; ".join(filter(None, (value or "none").split("\n")))
    if value is None or isinstance(value, bool):
        return {None: "automatic", True: "on", False: "off"}[value]
    return _WORDS.get(value, value) if isinstance(value, str) else f"{value:,.12g}"


def values_text(values: dict[str, Any]) -> str:
    return ", ".join(
        f"{DECLARED[name].title}: {value_text(value, name)}" for name, value in values.items()
    )


def settings_text(parameters: Mapping[str, Any]) -> str:
    """Name the preset that some parameters are nearest to, and where they differ from it."""
    settings = _as_chosen(parameters)
    differences = {}
    for title, (learner, changes) in PRESETS.items():
        preset = ChosenSettings(learner) | changes
        differences[title] = {
            name: value for name, value in settings.items() if value != preset[name]
        }
    nearest = min(differences, key=lambda title: len(differences[title]))
    text = f'the preset "{nearest}"'
    return f"{text}, but with {values_text(differences[nearest])}" if differences[nearest] else text


def changes_text(study: Study, chosen: ChosenSettings) -> str:
    """Say which settings are no longer those of a study, and what they have become."""
    return values_text(_as_chosen(study.changed_settings(chosen.spec)))


def _as_chosen(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of a learner's parameters that a visitor can choose, to be put into words."""
    renamed = {"random_state": "seed"}
    values = {renamed.get(name, name): value for name, value in parameters.items()}
    if guidance := values.get("guidance"):
        values["guidance"] = shorten(value_text(guidance, "guidance"), _LONGEST_GUIDANCE)
    return {name: value for name, value in values.items() if name in DECLARED}
