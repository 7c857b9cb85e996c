"""The words that go with each label."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mlcore.data.dataset import Dataset
from mlcore.data.markup import without_markup
from mlcore.data.unspaced import UNSPACED
from mlcore.data.words import spaced
from mlcore.features.phrases import Phrases
from mlcore.features.terms import unspaced_terms

MOST_ROWS = 20_000
_FEWEST_ROWS = 3
_SURE = 3  # standard errors


def telling_words(
    data: Dataset, column: str, rows: NDArray[np.intp], most: int = 6
) -> dict[str, list[str]]:
    """Return, by label, the words of a text column that are best correlated with it in `rows`.

    A word must be in a few of the label's rows, and in more of them than chance would explain.
    """
    rows = rows[:: 1 + (len(rows) - 1) // MOST_ROWS]
    texts = data.X[column].iloc[rows].fillna("")
    phrases = Phrases([spaced(without_markup(text)) for text in texts])
    Y = data.Y.to_numpy()[rows] == 1
    terms = [word for word in phrases.words if word and not UNSPACED.search(word)]
    terms += unspaced_terms(phrases, Y)
    words = np.array([term.strip("*") for term in terms], object)
    has = sparse.csr_array(phrases.covers(terms), dtype=float)
    on = sparse.csr_array(Y, dtype=float)
    unknown = sparse.csr_array(data.Y.isna().to_numpy()[rows].T, dtype=float)
    word_rows, together, hidden = has.sum(axis=0), (on.T @ has).tocsr(), (unknown @ has).tocsr()
    found, n_known = {}, (len(rows) - unknown.sum(axis=1)).clip(1)
    for place, (share, n) in enumerate(zip(on.sum(axis=0) / n_known, n_known, strict=True)):
        own = slice(*together.indptr[place : place + 2])
        seen, counts = together.indices[own], together.data[own]
        shares = (word_rows[seen] - hidden[[place]].toarray()[0, seen]) / n
        spread = np.sqrt(share * (1 - share) * shares * (1 - shares))
        correlation = (counts / n - share * shares) / np.maximum(spread, 1e-9)
        is_sure = (counts >= _FEWEST_ROWS) & (correlation * n**0.5 >= _SURE)
        best = np.lexsort((seen, -correlation))
        found[str(data.Y.columns[place])] = words[seen[best[is_sure[best]][:most]]].tolist()
    return found
