import numpy as np
import pandas as pd
import pytest

from mlcore.data.copied_rows import originals_of
from mlcore.data.encoding import encode_features

RANDOM = np.random.default_rng(0)
TEXTS = [f"message number {n} is about the card of customer {n * n}" for n in range(60)]


def originals(X, y):
    return originals_of(encode_features(X), np.array(y, bool)[:, None]).tolist()


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"text": TEXTS}),
        pd.DataFrame({"size": RANDOM.random(60), "kind": ["a", "b", None] * 20}),
    ],
)
def test_rows_that_could_not_be_equal_by_chance_are_copies(X):
    rows = np.r_[:60, 3, 3, 41]
    assert originals(X.iloc[rows], rows % 2) == rows.tolist()


def test_equal_texts_with_other_labels_were_observed_apart():
    X = pd.DataFrame({"text": [*TEXTS, TEXTS[0], TEXTS[0], TEXTS[1]]})
    assert originals(X, [1] * 61 + [0, 1]) == [*range(62), 1]


@pytest.mark.parametrize(
    "X",
    [
        RANDOM.integers(2, size=(2000, 8)),
        RANDOM.integers(100, size=(2000, 1)),
        RANDOM.random((20, 6)).repeat(100, axis=0),
    ],
    ids=["a few flags", "one column", "a few kinds of case"],
)
def test_rows_that_may_be_equal_by_chance_are_no_copies(X):
    assert originals(X, X[:, 0] > 0.5) == list(range(len(X)))
