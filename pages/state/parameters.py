"""The values that a visitor has chosen for the learner's parameters, and their wording."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from textwrap import shorten
from typing import TYPE_CHECKING, Any

from mlcore.evolution.settings import (
    FAMILIES,
    PARAMETERS,
    PUBLISHED,
    PUBLISHED_FORMULAS,
    SEED,
    Settings,
)
from mlcore.metrics import METRICS
from mlcore.runs.record import Record
from mlcore.support.parameters import MODEL, Parameter

if TYPE_CHECKING:  # Slow to import: see docs/architecture.md.
    from mlcore.runs.jobs.studies import Spec, Study

PRESETS: dict[str, tuple[str, dict[str, Any]]] = {
    "Recommended": ("gc-k", {}),
    "As published": ("gc-k", PUBLISHED),
    "GEP-MLC: formulas": ("gep-mlc", {}),
    "GEP-MLC as published": ("gep-mlc", PUBLISHED_FORMULAS),
    "BR-GEPCLASS: labels apart": ("br-gepclass", {}),
    "LP-GEPCLASS: label sets": ("lp-gepclass", {}),
}
"""By title: a learner's name, and where the settings differ from its defaults."""
LEARNER = Parameter(
    group=MODEL,
    title="Learner",
    help="",
    default="gc-k",
    type=str,
    choices=tuple(dict.fromkeys(learner for learner, _ in PRESETS.values())),
)
DECLARED = {**PARAMETERS, "seed": SEED, "learner": LEARNER}
"""All that a visitor can choose for a run."""
BY_PRESET = ("learner", "genome", "populations")
"""These have no widget. Only a preset or a link sets them."""
MOST_GENERATIONS = int(max(PARAMETERS["generations"].limits or ()))

_LONGEST_GUIDANCE = 100  # Characters: enough to know it by, in a caption of a line or two.
_VALUE_TITLES: dict[Any, str] = {name: metric.title for name, metric in METRICS.items()} | {
    "any": "Any rule gives its labels",
    "weighted": "Weighted: points add up",
    "first": "First rule gives all labels",
    "per_label": "one for each label",
    "combinations": "Combinations (GC-k)",
    "single": "Single labels (GC-1)",
}


class ChosenSettings(dict[str, Any]):
    """A value for each of `DECLARED`, as the settings panel shows it.

    A new one has a learner's defaults. It is never changed in place: use `updated`.
    """

    def __init__(self, learner: str | None = None) -> None:
        learner = learner or LEARNER.default
        super().__init__(
            vars(Settings(**FAMILIES[learner]).checked()), learner=learner, seed=SEED.default
        )

    @classmethod
    def of_run(cls, record: Record) -> ChosenSettings:
        """Return a run's latest settings, under which it would go on."""
        return cls().updated(vars(record.settings) | {"seed": record.seed})

    @classmethod
    def of_model(cls, record: Record) -> ChosenSettings:
        """Return the settings of the generation that is a run's model, and stop at that one."""
        at_kept = vars(record.settings_at(record.kept))
        return cls.of_run(record).updated(at_kept | {"generations": record.kept})

    def updated(self, values: Mapping[str, Any]) -> ChosenSettings:
        """Return a copy with some other values. The learner's name follows from the rest."""
        changed = copy(self)
        changed.update(values)
        settings = changed.as_given()
        if settings.voting not in settings.votings:  # A link may ask for anything.
            settings.voting = settings.votings[0]
            changed["voting"] = settings.voting
        changed["learner"] = settings.family
        return changed

    def as_given(self) -> Settings:
        return Settings(**{name: self[name] for name in PARAMETERS})

    @property
    def settings(self) -> Settings:
        """What a run is given: see `Settings.applicable`."""
        return self.as_given().applicable()

    @property
    def spec(self) -> Spec:
        """What a study is given."""
        return self["learner"], vars(self.settings) | {"random_state": self["seed"]}

    @property
    def non_default(self) -> dict[str, Any]:
        """The values that are not their learner's defaults, and the learner, unless it is GC-k."""
        defaults = ChosenSettings(self["learner"]) | {"learner": LEARNER.default}
        return {name: value for name, value in self.items() if value != defaults[name]}


def value_text(value: Any, name: str = "") -> str:
    """Put a parameter's value into words. Only the guidance needs its `name` for that."""
    if name == "guidance":
        lines = (value or "none").split("\n")
        return "; ".join(line for line in lines if line)
    if value is None:
        return "automatic"
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, str):
        return _VALUE_TITLES.get(value, value)
    return f"{value:,.12g}"


def values_text(values: dict[str, Any]) -> str:
    """Return a text such as "Population: 40, Seed: 11"."""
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
    if differences[nearest]:
        text += f", but with {values_text(differences[nearest])}"
    return text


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
