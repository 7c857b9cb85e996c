"""A run, with the size and the edits that the visitor chose for its rules."""

from dataclasses import dataclass, field

import pandas as pd

from mlcore.evaluation.inspection import Inspection
from mlcore.evolution.rule_path import RulePath
from mlcore.rules.editing import Draft
from mlcore.runs.run import Edits, Run


@dataclass
class Work:
    run: Run
    is_own: bool
    """If not, the visitor came by a link. They may try edits, but nothing of theirs is stored."""
    _bench: "Bench | None" = None
    _is_restored: bool = False

    def bench(self) -> "Bench | None":
        """Return the latest rules, unless the visitor has edited earlier ones."""
        latest, bench, metric = self.run.latest, self._bench, self.run.record.settings.objective
        if not self._is_restored and (edits := self.run.edits):
            self._bench = Bench(*self.run.look(edits.generation), metric)
            self._bench.restore(edits)
        elif latest and (bench is None or (self.is_behind and not bench.is_edited)):
            self._bench = Bench(*latest, metric)
        self._is_restored = True
        return self._bench

    @property
    def is_behind(self) -> bool:
        bench, latest = self._bench, self.run.latest
        return bool(bench and latest and bench.path.generation != latest.path.generation)

    def catch_up(self) -> None:
        self._bench = None

    def save_edits(self) -> None:
        edits = bench.edits if (bench := self.bench()) else None
        if self.is_own and edits != self.run.edits:
            self.run.edits = edits
            self.run.save(for_good=True)


@dataclass
class Bench:
    """One generation's rule sets. Each size keeps its own edits."""

    path: RulePath
    learned: Inspection
    """The unedited rules of the chosen size."""
    objective: str
    """What the rules were learned for."""
    selected: int = 0
    """The place of the rule that the visitor is looking at."""
    _size: int | None = None
    _drafts: dict[int | None, Draft] = field(default_factory=dict)
    _current: Inspection | None = None
    _sizes: pd.DataFrame | None = None

    @property
    def metric(self) -> str:
        """What the rules are judged by, which follows a switch of their decision."""
        return self.draft.rules.decision.serves or self.objective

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
    def edits(self) -> Edits | None:
        versions = {size: draft.version for size, draft in self._drafts.items() if draft.n_edits}
        is_as_learned = self._size is None and not versions
        return None if is_as_learned else Edits(self.path.generation, self._size, versions)

    def restore(self, edits: Edits) -> None:
        for size in [*edits.versions, edits.size]:
            self.resize(self.path.chosen if size is None else size)
            if size in edits.versions and not self.draft.n_edits:
                self.draft.restore(edits.versions[size])

    @property
    def sizes(self) -> pd.DataFrame:
        if self._sizes is None:
            summaries = [self.learned.of(rules).summary(self.objective) for rules in self.path]
            self._sizes = pd.DataFrame(summaries)
        return self._sizes
