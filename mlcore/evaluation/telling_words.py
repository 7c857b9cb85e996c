"""The words that go with each label."""

import numpy as np
from scipy import sparse

from mlcore.data.dataset import Dataset
from mlcore.data.markup import without_markup
from mlcore.data.unspaced import UNSPACED
from mlcore.data.words import spaced
from mlcore.features.phrases import Phrases
from mlcore.features.terms import unspaced_terms
from mlcore.support.arrays import Floats, Ints

# Of more rows, every second, third… is read, since the Data page waits for the answer.
MOST_ROWS = 20_000
# A word must be in so many of a label's rows, and so many standard errors above chance. Thousands
# of words are tried, so the usual two standard errors would let many through by luck.
FEWEST_ROWS = 3
LEAST_STANDARD_ERRORS = 3


def telling_words(data: Dataset, column: str, rows: Ints, most: int = 6) -> dict[str, list[str]]:
    """Return, by label, the words of a text column that are best correlated with it in `rows`."""
    step = 1 + (len(rows) - 1) // MOST_ROWS
    rows = rows[::step]
    texts = data.X[column].iloc[rows].fillna("")
    phrases = Phrases([spaced(without_markup(text)) for text in texts])
    truth = data.Y.to_numpy()[rows] == 1
    terms = [word for word in phrases.words if word and not UNSPACED.search(word)]
    terms += unspaced_terms(phrases, truth)

    has_term = sparse.csr_array(phrases.covers(terms), dtype=float)  # Rows x terms.
    is_unknown = data.Y.isna().to_numpy()[rows]
    n_with_term = has_term.sum(axis=0)
    # These two count rows, for each label and term.
    n_with_both = (sparse.csr_array(truth, dtype=float).T @ has_term).tocsr()
    n_unknown_with_term = (sparse.csr_array(is_unknown, dtype=float).T @ has_term).tocsr()

    words = {}
    for place, label in enumerate(data.Y.columns):
        # Only the terms that some row of the label has can go with it.
        stored = slice(n_with_both.indptr[place], n_with_both.indptr[place + 1])
        candidates, n_both = n_with_both.indices[stored], n_with_both.data[stored]
        n_known = max(1, int(np.count_nonzero(~is_unknown[:, place])))
        n_unknown = n_unknown_with_term[[place]].toarray()[0, candidates]
        correlation = _correlation(
            share_of_both=n_both / n_known,
            share_of_label=truth[:, place].sum() / n_known,
            share_of_term=(n_with_term[candidates] - n_unknown) / n_known,
        )
        is_sure = (n_both >= FEWEST_ROWS) & (correlation * n_known**0.5 >= LEAST_STANDARD_ERRORS)
        best_first = np.lexsort((candidates, -correlation))
        chosen = candidates[best_first[is_sure[best_first]]][:most]
        words[str(label)] = [terms[term].strip("*") for term in chosen]
    return words


def _correlation(share_of_both: Floats, share_of_label: float, share_of_term: Floats) -> Floats:
    """Return the phi coefficient of a label with each of some terms. Shape (n_terms,)."""
    covariance = share_of_both - share_of_label * share_of_term
    spread = np.sqrt(share_of_label * (1 - share_of_label) * share_of_term * (1 - share_of_term))
    return covariance / np.maximum(spread, 1e-9)
