"""A user's table as one matrix of numbers, with TF-IDF for its texts and lists."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from mlcore.data.columns import SEARCHED
from mlcore.data.encoding import EncodedFeatures, encode_like, read_features
from mlcore.data.unspaced import UNSPACED, in_pieces
from mlcore.features.flags import with_flags
from mlcore.learners.numeric import Matrix, as_matrix, preprocessor
from mlcore.support.checking_in import check_in

# The commonest terms of one text or list are kept. With 1,000 labels, their weights take 400 MB.
MOST_TERMS = 50_000
# A word's first letters stand for all its forms, as `cancel*` does in a rule.
STEM_LETTERS = 4
# Most Chinese and Japanese words have at most this many characters.
LONGEST_RUN = 3


class MatrixMaker:
    """Learns from the training rows how to scale the columns, and which terms to count."""

    def fit_transform(self, table: EncodedFeatures, X: Any, rows: NDArray[np.intp]) -> Matrix:
        """`table` encodes some `rows` of X, and has no flags. Shape (n_rows, n_features)."""
        self._columns, self._preprocessor = table.columns, preprocessor(table)
        self._vectorizers: dict[str, TfidfVectorizer] = {}
        blocks = [self._preprocessor.fit_transform(table.matrix)]
        kinds = {column.name: column.kind for column in table.columns if column.kind in SEARCHED}
        for name, cells in read_features(X, table.columns, kinds)[1]:
            vectorizer = TfidfVectorizer(
                analyzer=terms_of_text if kinds[name] == "text" else _items_of_list,
                min_df=2,
                max_features=MOST_TERMS,
                sublinear_tf=True,
                # An item says as much in a long list as in a short one.
                norm="l2" if kinds[name] == "text" else None,
                use_idf=kinds[name] == "text",
            )
            with suppress(ValueError):  # No term is in two rows, so the column says nothing.
                blocks.append(vectorizer.fit_transform(cells[rows]))
                self._vectorizers[name] = vectorizer
        self.reads_text = any(kinds[name] == "text" for name in self._vectorizers)
        return _joined(blocks)

    def transform(self, X: Any) -> Matrix:
        table = with_flags(encode_like(X, self._columns), X, terms={})
        blocks = [self._preprocessor.transform(table.matrix)]
        for name, cells in read_features(X, self._columns, self._vectorizers)[1]:
            blocks.append(self._vectorizers[name].transform(cells))
        return _joined(blocks)


def terms_of_text(text: str | None) -> Iterator[str]:
    """Yield the words of a `spaced` text, their stems, and the pairs of neighbouring words.

    A script without spaces gives short runs of its characters instead.
    """
    check_in()
    if text is None:
        return
    words = text.split()
    yield from _runs([word for word in words if not UNSPACED.search(word)], 2)
    yield from (f"{word[:STEM_LETTERS]}*" for word in words if len(word) >= STEM_LETTERS)
    for clause in in_pieces(text).split("  "):
        yield from _runs(clause.split(), LONGEST_RUN)


def _runs(parts: list[str], longest: int) -> Iterator[str]:
    for length in range(1, longest + 1):
        for first in range(len(parts) - length + 1):
            yield " ".join(parts[first : first + length])


def _items_of_list(items: Collection[str] | None) -> list[str]:
    return sorted(items or ())


def _joined(blocks: list[Any]) -> Matrix:
    if len(blocks) == 1:
        return as_matrix(blocks[0])
    return as_matrix(sparse.hstack([sparse.csr_array(block) for block in blocks], "csr"))
