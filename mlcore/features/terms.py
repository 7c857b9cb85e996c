"""Choosing the terms that rules may look for in a text.

A word is the plainest term. A beginning or a phrase is offered only if it tells more about a label
than its *rivals*, the plainer terms that it is made of. So rules do not say `"canc*"` for `cancel`.
In a script without spaces, a term is a short run of characters, such as `"*好吃*"`.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import chain, compress, filterfalse, pairwise
from os.path import commonprefix

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import xlogy

from mlcore.data.markup import without_markup
from mlcore.data.unspaced import IDEOGRAPH, UNSPACED, in_pieces
from mlcore.data.words import all_spaced
from mlcore.features.contractions import Contractions
from mlcore.features.duplicates import are_alike, without_duplicates
from mlcore.features.phrases import LAST_CHARACTER, Phrases
from mlcore.support.checking_in import with_check_ins

# The flags of one text or list. Each costs a bit for every row, and time in every local search.
MOST_TERMS = 5000
# The log-likelihood ratio that a term needs for its best label, beyond that of each of its rivals.
# Chance gives one label this much about one time in a hundred. That is lenient, since a term that
# is offered must still pay for its condition.
LEAST_EVIDENCE = 3.0
# Having no label counts as a label, or the words of a bad review would not be offered for the
# outcome "good". But rules read best when they name what is there, so its evidence counts half.
NO_LABEL_WORTH = 0.5
# A shorter beginning is shared by words that have nothing to do with each other.
SHORTEST_BEGINNING = 4
# In words. A longer phrase seldom recurs.
LONGEST_PHRASE = 3
# Nearly every Chinese word, with a negation before it, has at most three characters.
MOST_IDEOGRAPHS = 3
# Thai and kana spell sounds, and need more: ไม่อร่อย (not tasty) has five pieces.
MOST_PIECES = 6
# For a word such as app, where it touches an unspaced script. Fewer letters are inside many words.
SHORTEST_LOANWORD = 3
# A term must be in three of its label's rows. Among fewer texts than this, rare labels would then
# have no terms, so two are enough.
FEW_TEXTS = 500

Rivals = dict[str, list[str]]
"""For each term, the plainer terms that it must beat."""


def choose_terms(phrases: Phrases, texts: Sequence[str], Y: NDArray[np.bool_]) -> list[str]:
    """Return at most MOST_TERMS terms, the most telling first.

    The `texts` are those of `phrases` as they were written. Y has shape (n_rows, n_labels).
    """
    judge = _Judge(phrases, Y)
    word_counts = dict(zip(phrases.words, np.bincount(phrases.sequence).tolist(), strict=True))
    contractions = Contractions(texts, word_counts)
    terms = [
        *_spaced_terms(phrases, judge, contractions),
        *contractions.families,
        *unspaced_terms(phrases, Y),
    ]
    terms = judge.ranked(_outside_markup(terms, phrases, texts))
    return [contractions.spelt(term) for term in terms[:MOST_TERMS]]


def least_hits(n_texts: int) -> int:
    """Return in how many of its label's rows a term must be."""
    return 2 if n_texts < FEW_TEXTS else 3


def unspaced_terms(phrases: Phrases, Y: NDArray[np.bool_]) -> list[str]:
    """Return the telling runs of characters in scripts without spaces.

    These have no rivals: a part of a word often tells as much as the word, but is not plainer.
    """
    judge = _Judge(Phrases([in_pieces(text or "") for text in phrases.texts]), Y)
    runs = chain.from_iterable(map(judge.telling_runs, range(1, MOST_PIECES + 1)))
    return [f"*{run}*" for run in (run.replace(" ", "") for run in runs) if _may_be_a_word(run)]


def _may_be_a_word(run: str) -> bool:
    if n_ideographs := len(IDEOGRAPH.findall(run)):
        return n_ideographs <= MOST_IDEOGRAPHS
    if UNSPACED.search(run):
        return len(run) > 1  # A lone letter of Thai or kana is only a sound.
    return len(run) >= SHORTEST_LOANWORD


def _spaced_terms(phrases: Phrases, judge: "_Judge", contractions: Contractions) -> list[str]:
    """Return the telling words, and the beginnings and phrases that beat their rivals."""

    def proper(terms: Iterable[str]) -> list[str]:
        return list(filterfalse(contractions.cuts_a_word, filterfalse(UNSPACED.search, terms)))

    words = proper(judge.telling_runs(1))
    beginnings = judge.winners(_beginnings(list(filterfalse(UNSPACED.search, phrases.words))))
    lengths = range(2, LONGEST_PHRASE + 1)
    whole_phrases = proper(chain.from_iterable(map(judge.telling_runs, lengths)))
    open_phrases = _open_ended(whole_phrases, beginnings)
    phrase_rivals = {
        phrase: proper(_parts_of(phrase)) + open_phrases.get(phrase, [])
        for phrase in [*whole_phrases, *open_phrases]
    }
    return [*words, *beginnings, *judge.winners(phrase_rivals)]


def _outside_markup(terms: list[str], phrases: Phrases, texts: Sequence[str]) -> list[str]:
    """Return the terms that are in about the same rows with and without the texts' HTML.

    A rule searches the whole cell. So a word such as `strong`, which is a tag too, must go even if
    some texts really say it.
    """
    visible = [without_markup(text) for text in with_check_ins(texts)]
    if visible == list(texts):
        return terms
    found, seen = phrases.covers(terms), Phrases(all_spaced(visible)).covers(terms)
    n_found, n_seen, n_both = (np.diff(covers.indptr) for covers in (found, seen, found * seen))
    return list(compress(terms, are_alike(n_found, n_seen, n_both, len(texts))))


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
        self._labels = sparse.csr_array(np.column_stack([Y, ~Y.any(axis=1)]), dtype=np.int32)
        self._worth = np.append(np.ones(Y.shape[1]), NO_LABEL_WORTH)
        self._least_hits = least_hits(len(Y))

    def evidence(self, covers: sparse.csc_array) -> sparse.csr_array:
        """Return the log-likelihood ratio where a term makes a label likelier, and elsewhere 0.

        `covers` has shape (n_rows, n_terms), and the result (n_terms, n_labels + 1). Its last
        column is for having no label.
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
        pairs.data *= self._worth[pairs.col]
        return pairs.tocsr()

    def telling_runs(self, n_words: int) -> list[str]:
        """Return the runs of so many words that tell of some label."""
        runs = self._phrases.recurring(n_words, self._least_hits)
        covers = self._phrases.covers_of(np.full(len(runs), n_words), runs, runs + 1)
        is_telling = _for_best_label(self.evidence(covers)) >= LEAST_EVIDENCE
        return self._phrases.spelt(n_words, runs[is_telling])

    def ranked(self, terms: list[str]) -> list[str]:
        """Put the most telling first. Of terms with about the same rows, keep the most specific.

        Where that leaves a tie, as between words that always come together, the longer says more.
        """
        covers = self._phrases.covers(terms)
        evidence = _for_best_label(self.evidence(covers))
        lengths = np.array([len(term) for term in terms])
        preferred = np.lexsort((-lengths, -evidence, -self._specificity(terms)))
        preferred = preferred[evidence[preferred] >= LEAST_EVIDENCE]
        kept = preferred[without_duplicates(covers[:, preferred])]
        return [terms[place] for place in kept[np.argsort(-evidence[kept], kind="stable")]]

    def _specificity(self, terms: list[str]) -> NDArray[np.float64]:
        """Return the sum of −ln(share of rows) over each phrase's words. Shape (n_terms,).

        Words such as `to` add next to nothing, in any language. A term of one word gets infinity,
        since no phrase with the same rows can have a rarer one.
        """
        words = sorted({word for term in terms if " " in term for word in term.split()})
        covers = self._phrases.covers(words)
        rarity = dict(zip(words, -np.log(np.diff(covers.indptr) / covers.shape[0]), strict=True))
        return np.array(
            [
                sum(rarity[word] for word in term.split()) if " " in term else np.inf
                for term in terms
            ]
        )

    def winners(self, rivals: Rivals) -> list[str]:
        """Return the terms that tell clearly more of their best label than each rival does."""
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
        gain = _for_best_label(evidence)[: len(rivals)] - to_beat
        return list(compress(rivals, gain >= LEAST_EVIDENCE))


def _for_best_label(evidence: sparse.csr_array) -> NDArray[np.float64]:
    return evidence.max(axis=1).toarray() if evidence.shape[0] else np.empty(0)
