import numpy as np
import pandas as pd
import pytest

from mlcore.data.copied_rows import first_copies, originals_of
from mlcore.data.dataset import Dataset
from mlcore.data.encoding import encode_features

RANDOM = np.random.default_rng(0)
TEXTS = [f"message number {n} is about the card of customer {n * n}" for n in range(60)]


def originals(X, y):
    return originals_of(encode_features(X), np.array(y, bool)[:, None]).tolist()


def copies(X, y):
    return first_copies(Dataset("t", pd.DataFrame(X), pd.DataFrame({"y": y}, dtype=float))).tolist()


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
    assert originals(X, X[:, 0] > 0.5) == copies(X, X[:, 0] > 0.5) == list(range(len(X)))


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"text": TEXTS[:30]}),
        pd.DataFrame(RANDOM.random((30, 5))),
        pd.DataFrame(RANDOM.integers(2, size=(300, 16))).drop_duplicates(),
        pd.DataFrame(RANDOM.integers(10, size=(300, 5))).drop_duplicates(),
    ],
    ids=["few texts", "few measurements", "many flags", "categories"],
)
def test_a_split_also_keeps_likely_copies_together(X):
    rows = np.tile(range(len(X)), 3)
    assert copies(X.iloc[rows], rows % 2) == rows.tolist()


@pytest.mark.parametrize("X", [pd.DataFrame({"text": TEXTS}), pd.DataFrame(RANDOM.random((60, 4)))])
def test_a_split_keeps_copies_together_whatever_their_labels(X):
    rows = np.tile(range(60), 3)
    assert copies(X.iloc[rows], np.arange(180) % 7 < 3) == rows.tolist()


@pytest.mark.parametrize("n_flags", [0, 3])
def test_rows_without_a_comment_are_no_copies(n_flags):
    flags = np.random.default_rng(0).integers(2, size=(300, n_flags))
    X = pd.DataFrame(flags).add_prefix("q").assign(text=TEXTS + [None] * 240)
    rows = np.r_[:300, 5]
    assert copies(X.iloc[rows], rows % 2) == rows.tolist()


def test_a_column_that_is_there_twice_makes_no_copies():
    city = np.random.default_rng(0).integers(100, size=3000)
    X = pd.DataFrame({"city": city, "postcode": 7 * city})
    assert copies(X, np.arange(3000) % 2) == list(range(3000))


def test_the_training_part_of_a_small_table_of_texts_still_has_copies():
    rows = np.tile(range(45), 4)
    assert originals(pd.DataFrame({"text": TEXTS}).iloc[rows], rows % 2) == rows.tolist()
