import numpy as np
import pandas as pd
import pytest

from mlcore.data import statistics
from mlcore.data.dataset import Dataset


def dataset(Y):
    return Dataset("t", pd.DataFrame(index=range(len(Y))), pd.DataFrame(Y, columns=list("abc")))


DATA = dataset([[0, 0, 0], [1, 1, 0], [0, 1, 0], [1, 1, 0], [1, np.nan, 1]])


def test_summary():
    assert statistics.summarise(DATA) == pytest.approx((5, 1.55, 1.55 / 3, 3))


def test_frequencies():
    table = statistics.label_frequencies(DATA)
    assert list(table.itertuples()) == [("a", 3, 0.6), ("b", 3, 0.75), ("c", 1, 0.2)]


def test_co_occurrence():
    assert statistics.co_occurrence(DATA).to_numpy().tolist() == [[3, 2, 1], [2, 3, 0], [1, 0, 1]]
    assert statistics.co_occurrence(dataset(np.ones((300, 3), np.uint8))).loc["a", "c"] == 300


def test_label_sets():
    table = statistics.label_sets(DATA, top=2)
    assert list(table.itertuples(index=False)) == [(("a", "b"), 2, 0.5), ((), 1, 0.25)]


def test_no_labelled_row():
    data = dataset([[np.nan] * 3])
    assert statistics.summarise(data) == (0, 0, 0, 0)
    assert statistics.label_sets(data).empty
    assert not statistics.label_frequencies(data).to_numpy().any()
    assert not statistics.co_occurrence(data).to_numpy().any()
