"""The rule sets that one run offers, from the smallest to the largest."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from mlcore.data.outcomes import Outcome
from mlcore.evolution.genomes.kinds import Decoding
from mlcore.evolution.lineage import UNKNOWN, Birth
from mlcore.kernels.bitsets import Floats, Ints
from mlcore.rules.expressions import NEVER, Expression, Or
from mlcore.rules.ruleset import Genome, Rule, RuleSet
from mlcore.rules.voting import VOTING_KINDS, VotingName
from mlcore.selection.alternatives import join_alternatives
from mlcore.support.checking_in import check_in


class Selection(NamedTuple):
    """A rule set in numbers: its votes, with each rule's side by side, and each label's terms."""

    candidates: Ints
    labels: Ints
    """-1 is the one vote of a rule that gives no label."""
    weights: Floats
    baselines: Floats
    pass_marks: Ints | None = None
    is_ordered: bool = False
    outcome: Outcome = "labels"
    kept_points: tuple[float, ...] = ()
    """Under weighted voting, those of each vote of each kept rule."""
    notices: tuple[str, ...] = ()

    @property
    def voting(self) -> VotingName:
        if self.is_ordered:
            return "class" if self.outcome == "classes" else "first"
        return "any" if self.pass_marks is None else "weighted"


def reading_order(rules: Ints, labels: Ints, strengths: Floats) -> Ints:
    """Order votes so that rules with one main label stand together, and the strongest lead."""
    by_strength = np.argsort(-strengths, kind="stable")
    _, first, rule = np.unique(rules[by_strength], return_index=True, return_inverse=True)
    _, leader, label = np.unique(labels[by_strength], return_index=True, return_inverse=True)
    main = first[rule]
    return by_strength[np.lexsort((main, leader[label[main]]))]


Sized = Iterator[tuple[int, Selection]]
"""Selections with their numbers of conditions, the recommended one first."""


class RulePath(Sequence[RuleSet]):
    """Rule sets by size. Only the recommended one is worked out before it is asked for."""

    def __init__(
        self,
        sized: Sized,
        genomes: Ints,
        births: Sequence[Ints],
        decoder: Decoding,
        labels: tuple[str, ...],
        kept: tuple[Rule, ...],
        generation: int,
        coverages: Ints | None = None,
    ) -> None:
        """Given how many rows each candidate covers, alternatives are joined under `any`."""
        self.generation, self._coverages, self._kept = generation, coverages, kept
        # A last genome with no gene on is always true, and stands for every later candidate.
        self._genomes = np.pad(genomes, ((0, 1), (0, 0), (0, 0)))
        self._births, self._decoder, self._labels = births, decoder, labels
        self._decoded: dict[int, tuple[Expression, Genome]] = {}
        self._candidates: dict[Expression, int] = {}
        self._recommended_size, first = next(sized)
        self._by_size = {self._recommended_size: first}
        self._pending: Iterable[tuple[int, Selection]] = sized
        self._completing: AbstractContextManager[Any] = threading.Lock()
        self.recommended = self._in_words(first)

    @property
    def chosen(self) -> int:
        """The place of the recommended rule set."""
        return self._sizes().index(self._recommended_size)

    def __len__(self) -> int:
        return len(self._sizes())

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [self[one] for one in range(len(self))[place]]
        size = self._sizes()[place]
        is_recommended = size == self._recommended_size
        return self.recommended if is_recommended else self._in_words(self._by_size[size])

    def birth(self, body: Expression) -> Birth | None:
        """Say where a rule of these sets came from. Joined rules go by the youngest."""
        parts = {body, *(body.terms if isinstance(body, Or) else ())}
        found = [
            (own == body, Birth.of(self._births[candidate], self._genomes.shape[1:]))
            for own in parts
            if (candidate := self._candidates.get(own, len(self._births))) < len(self._births)
        ]
        _, birth = max(found, key=lambda own: (own[0], *own[1][:2]), default=(False, None))
        return birth if birth and birth.generation != UNKNOWN else None

    def body_of(self, genome: Ints) -> Expression:
        return self._decoder.decode(genome)[0]

    def __getstate__(self) -> dict[str, Any]:
        self._sizes()  # A generator or a lock cannot be copied.
        return vars(self)

    def _sizes(self) -> list[int]:
        with self._completing:
            for size, selection in self._pending:
                self._by_size.setdefault(size, selection)
            self._pending, self._completing = (), nullcontext()
        return sorted(self._by_size)

    def _in_words(self, selection: Selection) -> RuleSet:
        votes = zip(*(part.tolist() for part in selection[:3]), strict=True)
        rules, used = [], []
        for candidate, own in groupby(votes, lambda vote: vote[0]):
            if candidate not in self._decoded:
                check_in()
                genome = self._genomes[min(candidate, len(self._genomes) - 1)]
                self._decoded[candidate] = self._decoder.decode(genome)
                self._candidates.setdefault(self._decoded[candidate][0], candidate)
            body, genes = self._decoded[candidate]
            given = {self._labels[label]: weight for _, label, weight in own if label >= 0}
            if body != NEVER:
                rules.append(Rule(body, tuple(given), tuple(given.values()), genes))
                used.append(candidate)
        voting = VOTING_KINDS[selection.voting]
        if self._coverages is not None and not (voting.has_points or voting.is_ordered):
            coverages = np.append(self._coverages, 0).take(np.array(used, int), mode="clip")
            rules = join_alternatives(rules, coverages.tolist())
        marks, kept = selection.pass_marks, self._kept
        if points := list(selection.kept_points):
            kept = tuple(replace(r, weights=tuple(points.pop(0) for _ in r.labels)) for r in kept)
        return RuleSet(
            (*kept, *rules),
            self._decoder.columns,
            self._labels,
            tuple(selection.baselines.tolist()),
            selection.voting,
            () if marks is None else tuple(marks.tolist()),
            notices=selection.notices,
        ).suited_to(selection.outcome)
