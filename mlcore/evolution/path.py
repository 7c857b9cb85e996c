"""The rule sets that one run offers, from the smallest to the largest."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from mlcore.data.bitsets import Floats, Ints
from mlcore.data.comparisons import Vocabulary
from mlcore.evolution.decoding import Decoder
from mlcore.rules.expressions import NEVER, Expression
from mlcore.rules.ruleset import Gene, Rule, RuleSet

_COMPLETING = threading.Lock()


class Selection(NamedTuple):
    """A rule set in numbers: its votes, with each rule's side by side, and each label's terms."""

    candidates: Ints
    labels: Ints
    weights: Floats
    baselines: Floats
    pass_marks: Ints | None = None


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
        vocabulary: Vocabulary,
        labels: tuple[str, ...],
        generation: int,
    ) -> None:
        self.generation = generation
        self._genomes, self._columns, self._labels = genomes, vocabulary.columns, labels
        self._decoder = Decoder(vocabulary)
        self._decoded: dict[int, tuple[Expression, tuple[Gene, ...]]] = {}
        self._recommended_size, first = next(sized)
        self._by_size = {self._recommended_size: first}
        self._pending: Iterable[tuple[int, Selection]] = sized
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

    def __getstate__(self) -> dict[str, Any]:
        self._sizes()  # A generator cannot be copied.
        return vars(self)

    def _sizes(self) -> list[int]:
        with _COMPLETING:
            for size, selection in self._pending:
                self._by_size.setdefault(size, selection)
            self._pending = ()
        return sorted(self._by_size)

    def _in_words(self, selection: Selection) -> RuleSet:
        votes = zip(*(part.tolist() for part in selection[:3]), strict=True)
        rules = []
        for candidate, own in groupby(votes, lambda vote: vote[0]):
            if candidate not in self._decoded:
                self._decoded[candidate] = self._decoder.decode(self._genomes[candidate])
            body, genes = self._decoded[candidate]
            _, labels, weights = zip(*own, strict=True)
            if body != NEVER:
                rules.append(Rule(body, tuple(self._labels[k] for k in labels), weights, genes))
        marks = selection.pass_marks
        return RuleSet(
            tuple(rules),
            self._columns,
            self._labels,
            tuple(selection.baselines.tolist()),
            "any" if marks is None else "weighted",
            () if marks is None else tuple(marks.tolist()),
        )
