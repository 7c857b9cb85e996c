"""Choosing the words, word beginnings and phrases that rules may look for in a text.

A word is the plainest term. A beginning or a phrase is offered only if it tells more about a label
than its *rivals*, the plainer terms that it is made of. So rules do not say `"canc*"` for `cancel`.
"""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import chain, compress, filterfalse, pairwise
from os.path import commonprefix

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import xlogy

from mlcore import chance
from mlcore.features.contractions import Contractions
from mlcore.features.phrases import LAST_CHARACTER, Phrases

# The flags of one text or list. Each costs a bit for every row, and time in every local search.
MOST_TERMS = 5000
# A shorter beginning is shared by words that have nothing to do with each other.
SHORTEST_BEGINNING = 4
# In words. A longer phrase seldom recurs.
LONGEST_PHRASE = 3
# A term must be in three of its label's rows. Among fewer texts than this, rare labels would then
# have no terms, so two are enough.
FEW_TEXTS = 500
# A term with the same rows as a rival has the same evidence, but for rounding, and must lose.
_TIE = 1e-6

Rivals = dict[str, list[str]]
"""For each term, the plainer terms that it must beat."""


def choose_terms(phrases: Phrases, texts: Iterable[str], Y: NDArray[np.bool_]) -> list[str]:
    """Return at most MOST_TERMS terms, the most telling first.

    The `texts` are those of `phrases` as they were written. Y has shape (n_rows, n_labels).
    """
    word_counts = dict(zip(phrases.words, np.bincount(phrases.sequence).tolist(), strict=True))
    contractions = Contractions(texts, word_counts)
    judge = _Judge(phrases, Y)

    def uncut(terms: Iterable[str]) -> list[str]:
        return list(filterfalse(contractions.cuts_a_word, terms))

    words = uncut(judge.telling_runs(1))
    beginnings = judge.winners(_beginnings(phrases.words))
    lengths = range(2, LONGEST_PHRASE + 1)
    whole_phrases = uncut(chain.from_iterable(map(judge.telling_runs, lengths)))
    open_phrases = _open_ended(whole_phrases, beginnings)
    phrase_rivals = {
        phrase: uncut(_parts_of(phrase)) + open_phrases.get(phrase, [])
        for phrase in [*whole_phrases, *open_phrases]
    }
    terms = judge.ranked([*words, *beginnings, *judge.winners(phrase_rivals)])
    return [contractions.spelt(term) for term in terms[:MOST_TERMS]]


def _parts_of(phrase: str) -> list[str]:
    """Return a phrase without its first word, without its last, and each of its words."""
    words = phrase.split()
    return [" ".join(words[1:]), " ".join(words[:-1]), *words]


def _beginnings(sorted_words: list[str]) -> Rivals:
    """Return each beginning at which the words branch, with the terms that it includes."""
    shared = {commonprefix(pair) for pair in pairwise(sorted_words)}  # noqa: RUF071 (not paths)
    stems = [stem for stem in shared if len(stem) >= SHORTEST_BEGINNING and not stem[-1].isdigit()]
    terms = sorted([*sorted_words, *(f"{stem}*" for stem in stems)])
    rivals = {}
    for stem in sorted(stems):
        included = terms[bisect_left(terms, stem) : bisect_left(terms, stem + LAST_CHARACTER)]
        rivals[f"{stem}*"] = [term for term in included if term != f"{stem}*"]
    return rivals


def _open_ended(whole_phrases: list[str], beginnings: list[str]) -> Rivals:
    """Return the phrases that end in a beginning, such as `direct debit*`, with the whole ones."""
    offered = set(beginnings)
    rivals = Rivals()
    for phrase in whole_phrases:
        first_words, _, last_word = phrase.rpartition(" ")
        for length in range(SHORTEST_BEGINNING, len(last_word) + 1):
            beginning = f"{last_word[:length]}*"
            if beginning in offered:
                rivals.setdefault(f"{first_words} {beginning}", []).append(phrase)
    return rivals


class _Judge:
    """Measures what terms tell about the labels."""

    def __init__(self, phrases: Phrases, Y: NDArray[np.bool_]) -> None:
        self._phrases = phrases
        self._labels = sparse.csr_array(Y, dtype=np.int32)
        self._least_hits = 2 if len(Y) < FEW_TEXTS else 3

    def evidence(self, covers: sparse.csc_array) -> sparse.csr_array:
        """Return the log-likelihood ratio where a term makes a label likelier, and elsewhere 0.

        `covers` has shape (n_rows, n_terms), and the result (n_terms, n_labels).
        """
        pairs = sparse.coo_array(covers.T.astype(np.int32) @ self._labels)
        n_rows = self._labels.shape[0]
        hits = pairs.data.astype(float)
        n_covered = np.diff(covers.indptr)[pairs.row]
        n_positive = self._labels.sum(axis=0)[pairs.col]
        # The G-test's statistic, halved, from the cells and the margins of a two-by-two table.
        cells = hits, n_covered - hits, n_positive - hits, n_rows - n_covered - n_positive + hits
        margins = n_covered, n_rows - n_covered, n_positive, n_rows - n_positive
        ratio = sum(xlogy(count, count) for count in (*cells, n_rows))
        ratio -= sum(xlogy(count, count) for count in margins)
        is_likelier = hits * n_rows > n_covered.astype(float) * n_positive
        pairs.data = np.where(is_likelier & (hits >= self._least_hits), ratio, 0)
        return pairs.tocsr()

    def telling_runs(self, n_words: int) -> list[str]:
        """Return the runs of so many words that tell of some label."""
        runs = self._phrases.recurring(n_words, self._least_hits)
        covers = self._phrases.covers_of(np.full(len(runs), n_words), runs, runs + 1)
        is_telling = _for_best_label(self.evidence(covers)) >= chance.LEAST_TERM_EVIDENCE
        return self._phrases.spelt(n_words, runs[is_telling])

    def ranked(self, terms: list[str]) -> list[str]:
        """Put the most telling first. Of words that always come together, the longer says more."""
        evidence = _for_best_label(self.evidence(self._phrases.covers(terms)))
        lengths = np.array([len(term) for term in terms])
        return [terms[place] for place in np.lexsort((-lengths, -evidence))]

    def winners(self, rivals: Rivals) -> list[str]:
        """Return the terms that tell more of their best label than each of their rivals does."""
        if not rivals:
            return []
        # The contenders come first, and then the rivals that are no contenders themselves.
        terms = list(dict.fromkeys(chain(rivals, *rivals.values())))
        places = {term: place for place, term in enumerate(terms)}
        evidence = self.evidence(self._phrases.covers(terms))
        # One entry for each pair of a contender and one of its rivals.
        contender = np.arange(len(rivals)).repeat([len(others) for others in rivals.values()])
        rival = np.array([places[other] for other in chain(*rivals.values())], int)
        to_beat = np.zeros(len(rivals))
        if len(rival):
            best_label = evidence.argmax(axis=1)
            np.maximum.at(to_beat, contender, evidence[rival, best_label[contender]])
        to_beat += [chance.term_margin(term, others) + _TIE for term, others in rivals.items()]
        to_beat = np.maximum(to_beat, chance.LEAST_TERM_EVIDENCE)
        return list(compress(rivals, _for_best_label(evidence)[: len(rivals)] > to_beat))


def _for_best_label(evidence: sparse.csr_array) -> NDArray[np.float64]:
    return evidence.max(axis=1).toarray() if evidence.shape[0] else np.empty(0)
