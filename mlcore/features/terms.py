"""Choosing the words, word beginnings and phrases that rules may look for in a text.

A word is the plainest term. A beginning or a phrase is offered only if it tells more about a label
than the plainer terms that it is made of, so that rules do not say `"canc*"` for `cancel`.
"""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import chain, compress, count, filterfalse, pairwise
from os.path import commonprefix

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import xlogy

from mlcore.features.contractions import Contractions
from mlcore.features.phrases import LAST_CHARACTER, Phrases

MOST_TERMS, SHORTEST_BEGINNING, LONGEST_PHRASE = 5000, 4, 3
LEAST_EVIDENCE = 3.0
"""A term's log-likelihood ratio for its best label."""
BEGINNING_MARGIN, PHRASE_MARGIN = 4.0, 6.0
"""How much more evidence than its rivals a term needs. A beginning that is a word needs none."""
FEW_TEXTS = 500
"""A term must be in three of its label's rows, or among fewer texts than this, in two."""

Rivals = dict[str, list[str]]


def choose_terms(phrases: Phrases, texts: Iterable[str], Y: NDArray[np.bool_]) -> list[str]:
    """Return at most MOST_TERMS, the most telling first. The texts are as they were written."""
    uses = dict(zip(phrases.words, np.bincount(phrases.sequence).tolist(), strict=True))
    judge, contractions = _Judge(phrases, Y), Contractions(texts, uses)

    def whole(terms: Iterable[str]) -> list[str]:
        return list(filterfalse(contractions.cuts_a_word, terms))

    beginnings = judge.winners(_beginnings(phrases.words))
    runs = whole(run for length in range(2, LONGEST_PHRASE + 1) for run in judge.telling(length))
    open_runs = _open_ended(runs, beginnings)
    rivals = {
        run: whole([run.partition(" ")[2], run.rpartition(" ")[0], *run.split()])
        + open_runs.get(run, [])
        for run in [*runs, *open_runs]
    }
    terms = judge.ranked([*whole(judge.telling(1)), *beginnings, *judge.winners(rivals)])
    return [contractions.spelt(term) for term in terms[:MOST_TERMS]]


def _beginnings(words: list[str]) -> Rivals:
    """Return each beginning at which the sorted words branch, with the terms that it includes."""
    shared = {commonprefix(pair) for pair in pairwise(words)}  # noqa: RUF071 (not paths)
    starts = [own for own in shared if len(own) >= SHORTEST_BEGINNING and not own[-1].isdigit()]
    terms = sorted([*words, *(f"{start}*" for start in starts)])
    return {
        f"{start}*": [
            term
            for term in terms[
                bisect_left(terms, start) : bisect_left(terms, start + LAST_CHARACTER)
            ]
            if term != f"{start}*"
        ]
        for start in sorted(starts)
    }


def _open_ended(runs: list[str], beginnings: list[str]) -> Rivals:
    """Return the phrases that end in a beginning, such as `direct debit*`, with the whole ones."""
    known, found = set(beginnings), Rivals()
    for run in runs:
        head, _, last = run.rpartition(" ")
        for length in range(SHORTEST_BEGINNING, len(last) + 1):
            if (beginning := f"{last[:length]}*") in known:
                found.setdefault(f"{head} {beginning}", []).append(run)
    return found


def _margin(term: str, rivals: list[str]) -> float:
    if " " in term:
        return PHRASE_MARGIN
    return 0.0 if term.removesuffix("*") in rivals else BEGINNING_MARGIN


class _Judge:
    def __init__(self, phrases: Phrases, Y: NDArray[np.bool_]) -> None:
        self._phrases, self._labels = phrases, sparse.csr_array(Y, dtype=np.int32)
        self._fewest = 2 if len(Y) < FEW_TEXTS else 3

    def evidence(self, covers: sparse.csc_array) -> sparse.csr_array:
        """Return terms x labels: the log-likelihood ratio, where a term makes a label likelier."""
        table = sparse.coo_array(covers.T.astype(np.int32) @ self._labels)
        hits, n = table.data.astype(float), self._labels.shape[0]
        rows, on = np.diff(covers.indptr)[table.row], self._labels.sum(axis=0)[table.col]
        cells = hits, rows - hits, on - hits, n - rows - on + hits, n
        ratio = sum(xlogy(own, own) for own in cells)
        ratio -= sum(xlogy(own, own) for own in (rows, n - rows, on, n - on))
        table.data = np.where((hits * n > rows * 1.0 * on) & (hits >= self._fewest), ratio, 0)
        return table.tocsr()

    def telling(self, length: int) -> list[str]:
        """Return the runs of so many words that tell of some label."""
        common = self._phrases.recurring(length, self._fewest)
        covers = self._phrases.covers_of(np.full(len(common), length), common, common + 1)
        return self._phrases.spelt(length, common[_best(self.evidence(covers)) >= LEAST_EVIDENCE])

    def ranked(self, terms: list[str]) -> list[str]:
        """Of words that always come together, such as "a refund", the longer says more."""
        best = _best(self.evidence(self._phrases.covers(terms)))
        lengths = np.array([len(term) for term in terms])
        return [terms[place] for place in np.lexsort((-lengths, -best))]

    def winners(self, rivals: Rivals) -> list[str]:
        """Return the terms that tell more of their best label than each of their rivals does."""
        if not rivals:
            return []
        places = dict(zip(dict.fromkeys(chain(rivals, *rivals.values())), count()))
        evidence = self.evidence(self._phrases.covers(list(places)))
        owners = np.arange(len(rivals)).repeat([len(others) for others in rivals.values()])
        others = np.array([places[other] for other in chain(*rivals.values())], int)
        to_beat = np.zeros(len(rivals))
        if len(others):
            np.maximum.at(to_beat, owners, evidence[others, evidence.argmax(axis=1)[owners]])
        to_beat += [_margin(*pair) + 1e-6 for pair in rivals.items()]
        own = _best(evidence)[: len(rivals)]
        return list(compress(rivals, own > np.maximum(to_beat, LEAST_EVIDENCE)))


def _best(evidence: sparse.csr_array) -> NDArray[np.float64]:
    return evidence.max(axis=1).toarray() if evidence.shape[0] else np.empty(0)
