"""A run, with the size and the edits that the visitor chose for its rules."""

from dataclasses import dataclass, field

import pandas as pd

from mlcore.evaluation.inspection import Inspection
from mlcore.evolution.path import RulePath
from mlcore.rules.editing import Draft
from mlcore.runs.background import Run
from pages.components.origin import Origin


@dataclass
class Work:
    run: Run
    origin: Origin
    _bench: "Bench | None" = None

    def bench(self) -> "Bench | None":
        """Return the latest rules, unless the visitor has edited earlier ones."""
        latest, bench = self.run.latest, self._bench
        if latest and (bench is None or (bench.path is not latest[0] and not bench.is_edited)):
            self._bench = Bench(*latest, self.run.learner.objective)
        return self._bench

    @property
    def is_behind(self) -> bool:
        return bool(self._bench and self.run.latest and self._bench.path is not self.run.latest[0])

    def catch_up(self) -> None:
        self._bench = None


@dataclass
class Bench:
    """One generation's rule sets. Each size keeps its own edits."""

    path: RulePath
    learned: Inspection
    """The unedited rules of the chosen size."""
    metric: str
    selected: int = 0
    """The place of the rule that the visitor is looking at."""
    _size: int | None = None
    _drafts: dict[int | None, Draft] = field(default_factory=dict)
    _current: Inspection | None = None
    _sizes: pd.DataFrame | None = None

    @property
    def size(self) -> int:
        """The chosen place on the path."""
        return self.path.chosen if self._size is None else self._size

    def resize(self, place: int) -> None:
        self._size, self.selected = None if place == self.path.chosen else place, 0
        kept = self._drafts.get(self._size)
        self.learned = self.learned.of(kept.learned if kept else self.path[place])

    @property
    def draft(self) -> Draft:
        if self._size not in self._drafts:
            data, train = self.learned.data, self.learned.split.train
            self._drafts[self._size] = Draft(self.learned.rules, data.X, data.Y, train)
        return self._drafts[self._size]

    @property
    def current(self) -> Inspection:
        """The rules with their edits."""
        if not self.draft.n_edits:
            return self.learned
        self._current = (self._current or self.learned).of(self.draft.rules)
        return self._current

    @property
    def is_edited(self) -> bool:
        return any(draft.n_edits for draft in self._drafts.values())

    @property
    def sizes(self) -> pd.DataFrame:
        if self._sizes is None:
            self._sizes = pd.DataFrame([self.learned.of(r).summary(self.metric) for r in self.path])
        return self._sizes
