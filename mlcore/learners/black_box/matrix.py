"""A user's table as one matrix of numbers, with TF-IDF for its texts and lists."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from mlcore.data.columns import SEARCHED
from mlcore.data.encoding import EncodedFeatures, encode_like, read_features
from mlcore.data.unspaced import UNSPACED, in_pieces
from mlcore.features.flags import with_flags
from mlcore.learners.preprocessing import Matrix, as_matrix, preprocessor
from mlcore.support.arrays import Ints
from mlcore.support.checking_in import check_in

# The commonest terms of one text or list are kept. With 1,000 labels, their weights take 400 MB.
MOST_TERMS = 50_000
# A word's first letters stand for all its forms, as `cancel*` does in a rule.
STEM_LETTERS = 4
# Most Chinese and Japanese words have at most this many characters.
LONGEST_N_GRAM = 3


class MatrixMaker:
    """Learns from the training rows how to scale the columns, and which terms to count."""

    def fit_transform(self, table: EncodedFeatures, X: Any, rows: Ints) -> Matrix:
        """Return the matrix of some `rows` of X. `table` encodes those, and has no flags."""
        self._columns = table.columns
        self._preprocessor = preprocessor(table)
        blocks = [self._preprocessor.fit_transform(table.matrix)]

        self._vectorizers: dict[str, TfidfVectorizer] = {}
        kinds = {column.name: column.kind for column in table.columns if column.kind in SEARCHED}
        _, searched_columns = read_features(X, table.columns, kinds)
        for name, cells in searched_columns:
            vectorizer = _vectorizer_for(kinds[name])
            with suppress(ValueError):  # No term is in two rows, so the column says nothing.
                blocks.append(vectorizer.fit_transform(cells[rows]))
                self._vectorizers[name] = vectorizer
        self.reads_text = any(kinds[name] == "text" for name in self._vectorizers)
        return _side_by_side(blocks)

    def transform(self, X: Any) -> Matrix:
        table = with_flags(encode_like(X, self._columns), X, terms={})
        blocks = [self._preprocessor.transform(table.matrix)]
        _, searched_columns = read_features(X, self._columns, self._vectorizers)
        for name, cells in searched_columns:
            blocks.append(self._vectorizers[name].transform(cells))
        return _side_by_side(blocks)


def _vectorizer_for(kind: str) -> TfidfVectorizer:
    vectorizer = TfidfVectorizer(min_df=2, max_features=MOST_TERMS, sublinear_tf=True)
    if kind == "text":
        return vectorizer.set_params(analyzer=terms_of_text)
    # An item says as much in a long list as in a short one.
    return vectorizer.set_params(analyzer=_items_of_list, norm=None, use_idf=False)


def terms_of_text(text: str | None) -> Iterator[str]:
    """Yield the words of a `spaced` text, their stems, and the pairs of neighbouring words.

    A script without spaces gives n-grams of its characters instead.
    """
    check_in()
    if text is None:
        return
    words = text.split()
    spaced_words = [word for word in words if not UNSPACED.search(word)]
    yield from _n_grams(spaced_words, longest=2)
    yield from (f"{word[:STEM_LETTERS]}*" for word in words if len(word) >= STEM_LETTERS)
    for clause in in_pieces(text).split("  "):
        yield from _n_grams(clause.split(), LONGEST_N_GRAM)


def _n_grams(parts: list[str], longest: int) -> Iterator[str]:
    for length in range(1, longest + 1):
        for first in range(len(parts) - length + 1):
            yield " ".join(parts[first : first + length])


def _items_of_list(items: Collection[str] | None) -> list[str]:
    return sorted(items or ())


def _side_by_side(blocks: list[Any]) -> Matrix:
    if len(blocks) == 1:
        return as_matrix(blocks[0])
    return as_matrix(sparse.hstack([sparse.csr_array(block) for block in blocks], "csr"))
