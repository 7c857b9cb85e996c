"""Which votes the guidance bars an individual from.

Votes go by *sides*: side 2k is a vote for label k, and 2k + 1 one against it. Literals that make
the same uses of guided columns are of one *kind*, and kind 0 is barred from nothing.
"""

import numpy as np
from scipy import sparse

from mlcore.data.columns import SEARCHED
from mlcore.evolution.genomes.common import SWITCH
from mlcore.evolution.genomes.comparisons.decoding import Decoder
from mlcore.evolution.genomes.comparisons.genome import expressed_literals
from mlcore.evolution.guidance.guide import Guide
from mlcore.features.comparisons import EQUALS, MISSING, Vocabulary
from mlcore.features.laws.columns import is_law
from mlcore.kernels.bitsets import Flags, Ints
from mlcore.rules.guidance import Use, Uses

_FREE, _GAP_TEST = 0, 1


class Bars:
    def __init__(self, guide: Guide, vocabulary: Vocabulary) -> None:
        guidance, self._vocabulary, self.longest = guide.guidance, vocabulary, guide.longest
        # A formula reads no column that has been emptied, and can be told nothing else.
        self.is_binding = bool(guidance.bans or guidance.longest) and not len(vocabulary.variables)
        self._is_law = is_law(vocabulary.columns)[vocabulary.column]
        self.kinds = np.zeros(2 * len(vocabulary.test), np.int32)
        found: dict[Uses, int] = {frozenset(): _FREE, frozenset([("", Use.GAP)]): _GAP_TEST}
        if self.is_binding:
            guided, decoder = guidance.guided_columns, Decoder(vocabulary)
            is_guided = np.array([own.name in guided for own in vocabulary.columns])
            is_searched = np.zeros(len(is_guided), bool)  # Its own column marks only its gaps.
            is_searched[: len(decoder.columns)] = [own.kind in SEARCHED for own in decoder.columns]
            is_gap = (vocabulary.test == MISSING) | is_searched[vocabulary.column]
            self.kinds[is_gap.repeat(2)] = _GAP_TEST
            told_apart = is_guided[vocabulary.column] | self._is_law
            for literal in np.flatnonzero(told_apart.repeat(2)).tolist():
                uses = guidance.uses(decoder.condition(literal))
                self.kinds[literal] = found.setdefault(uses, len(found))
        self.by_kind = np.zeros((len(found), 2 * len(guide.labels)), bool)
        places = {label: place for place, label in enumerate(guide.labels)}
        for uses, kind in found.items():
            for ban, is_for in guidance.broken_bans(uses):
                own = np.array([places[label] for label in ban.labels or places])
                self.by_kind[kind, 2 * own + (not is_for)] = True

    def of(self, genomes: Ints, lengths: Ints) -> Flags:
        """Return individuals x sides, or no sides at all if nothing can be barred."""
        if not self.is_binding:
            return np.zeros((len(genomes), 0), bool)
        kinds = self._kinds_in(expressed_literals(genomes, self._vocabulary.literal))
        kinds = kinds.reshape(len(genomes), kinds.shape[1] * kinds.shape[2])
        own, places = np.nonzero(kinds)
        shape = len(genomes), len(self.by_kind)
        has = sparse.csr_array((np.ones(len(own), bool), (own, kinds[own, places])), shape)
        return (has @ self.by_kind) | (lengths > self.longest)[:, None]

    def repair(self, genomes: Ints, barred_kinds: Flags) -> None:
        """Switch off each genome's genes that have one of its barred kinds, or find no room."""
        if self.is_binding:
            literals = expressed_literals(genomes, self._vocabulary.literal)
            each = np.arange(len(genomes))[:, None, None]
            is_barred = barred_kinds[each, self._kinds_in(literals)].any(axis=2)
            lengths = ((literals >= 0) * (1 + self._is_law[literals >> 1])).sum(axis=2)
            is_late = (lengths * ~is_barred).cumsum(axis=1) > self.longest
            genomes[is_barred | is_late, SWITCH] = 0

    def _kinds_in(self, literals: Ints) -> Ints:
        """A gene that reads a column twice may come to a test for a gap, as `x > 1 OR x ≤ 2` does.

        A set of categories never does.
        """
        words, is_there = self._vocabulary, literals >= 0
        is_member = (words.test[literals >> 1] == EQUALS) & (literals % 2 == 0)
        keys = np.sort(np.where(is_there, 2 * words.column[literals >> 1] + ~is_member, -2), axis=2)
        twice = ((np.diff(keys >> 1, axis=2) == 0) & (keys[..., 1:] & 1 == 1)).any(axis=2)
        return np.dstack([np.where(is_there, self.kinds[literals], _FREE), twice * _GAP_TEST])


def sides_of(labels: Flags) -> Flags:
    """Turn consequents x labels into consequents x sides."""
    return np.dstack([labels, np.zeros_like(labels)]).reshape(len(labels), -1)


def barred_consequents(barred: Flags, sides: Flags) -> Flags:
    """Turn the barred sides into barred consequents, given consequents x sides."""
    return np.ascontiguousarray(barred @ sparse.csc_array(sides.T)) if barred.shape[1] else barred
