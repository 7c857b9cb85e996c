"""The rule sets that one run offers, from the smallest to the largest."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from mlcore.data.bitsets import Floats, Ints
from mlcore.data.comparisons import Vocabulary
from mlcore.evolution.decoding import Decoder
from mlcore.rules.expressions import NEVER, Expression
from mlcore.rules.ruleset import Gene, Rule, RuleSet


class Selection(NamedTuple):
    """A rule set in numbers: its votes, with each rule's side by side, and each label's terms."""

    candidates: Ints
    labels: Ints
    weights: Floats
    baselines: Floats
    pass_marks: Ints | None = None


def by_size(sized: list[tuple[int, Selection]]) -> tuple[list[Selection], int]:
    """Order selections by size, keeping the first of each. Also say where the very first went."""
    first = dict(reversed(sized))
    order = sorted(first)
    return [first[size] for size in order], order.index(sized[0][0])


class RulePath(Sequence[RuleSet]):
    """Rule sets by size. Each is put into words when it is first asked for."""

    def __init__(
        self,
        selections: list[Selection],
        chosen: int,
        genomes: Ints,
        vocabulary: Vocabulary,
        labels: tuple[str, ...],
    ) -> None:
        self.chosen = chosen
        """The place of the size that the learner recommends."""
        self._selections, self._genomes = selections, genomes
        self._columns, self._labels = vocabulary.columns, labels
        self._decoder = Decoder(vocabulary)
        self._decoded: dict[int, tuple[Expression, tuple[Gene, ...]]] = {}

    def __len__(self) -> int:
        return len(self._selections)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [self[one] for one in range(len(self))[place]]
        selection = self._selections[place]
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
