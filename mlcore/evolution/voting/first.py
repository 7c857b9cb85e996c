"""Label powerset: each label set is a class, and the most precise rule that fires decides."""

from dataclasses import replace

import numpy as np

from mlcore.evolution.binning import Comparisons
from mlcore.evolution.consequents import label_sets
from mlcore.evolution.rule_path import Selection, Sized
from mlcore.evolution.settings import Settings
from mlcore.evolution.voting.any import AnyVoting
from mlcore.kernels.bitsets import Bits, Flags, Ints, pack, sizes
from mlcore.kernels.threads import Workers

MOST_CLASSES = 256


class FirstVoting(AnyVoting):
    """Evolves and chooses rules as if each class were a label, and then puts them in order."""

    def __init__(
        self, Y: Flags, comparisons: Comparisons, settings: Settings, workers: Workers
    ) -> None:
        sets, own_set, counts = label_sets(Y)
        classes = np.argsort(-counts, kind="stable")[:MOST_CLASSES]
        self._sets, self._true_rows = sets[classes], pack(Y.T)
        if settings.final_selection:  # The usual budget goes by the labels, not by the classes.
            settings = replace(settings, max_conditions=settings.budget(Y.shape[1]))
        settings = replace(settings, consequents="single", objective="micro_f1")
        super().__init__(own_set[:, None] == classes, comparisons, settings, workers)
        self.default_labels = np.zeros(1, np.int64)

    def select(self, covers: Bits, lengths: Ints, homes: Ints | None = None) -> Sized:
        for _, selection in super().select(covers, lengths):
            yield self._in_order(selection, covers, lengths)

    def _in_order(self, chosen: Selection, covers: Bits, lengths: Ints) -> tuple[int, Selection]:
        """List the rules that decide some training row, and last the commonest label set."""
        classes: dict[int, int] = {}
        for vote in np.argsort(-chosen.weights, kind="stable"):
            if lengths[chosen.candidates[vote]]:
                classes.setdefault(chosen.candidates[vote], chosen.labels[vote])
        listed = list(classes.items())
        while listed and listed[-1][1] == 0:
            listed.pop()
        if self._sets[0].any():
            listed.append((len(covers) - 1, 0))
        left, given, size = self._all_rows.copy(), np.zeros_like(self._true_rows), 0
        votes: list[tuple[int, int, float]] = []
        for candidate, own_class in listed:
            decided, labels = covers[candidate] & left, np.flatnonzero(self._sets[own_class])
            if decided.any() or not lengths[candidate]:
                left, size = left ^ decided, size + int(lengths[candidate])
                given[labels] |= decided
                chances = (sizes(self._true_rows[labels] & decided) + 0.5) / (sizes(decided) + 1)
                own = zip(labels.tolist(), chances.round(4).clip(1e-4).tolist(), strict=True)
                votes += [(candidate, *vote) for vote in own] or [(candidate, -1, 1.0)]
        candidates, labels, weights = np.reshape(votes, (-1, 3)).T
        baselines = (sizes(self._true_rows & ~given) + 0.5) / (self._n_rows - sizes(given) + 1)
        return size, Selection(
            candidates.astype(int), labels.astype(int), weights, baselines, is_ordered=True
        )
