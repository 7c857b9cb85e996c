import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.exceptions import NotFittedError

from benchmarks import synthetic
from mlcore import make_learner
from mlcore.learners.sorted_weights import SortedWeights
from tests.tables import mixed_table

linear_learners = pytest.mark.parametrize("name", ["br-logistic", "rank-br"])


@given(st.integers(0, 2**32), st.integers(1, 8), st.integers(1, 40), st.floats(0, 1), st.data())
def test_the_search_finds_what_scoring_every_label_does(seed, n_features, n_labels, filled, data):
    """Small whole numbers give many ties, which the earlier label wins."""
    random, k = np.random.default_rng(seed), data.draw(st.integers(1, n_labels))
    X = random.integers(-2, 3, (20, n_features)) * (random.random((20, n_features)) < filled)
    weights = random.integers(-3, 4, (n_features + 1, n_labels)).astype(float)
    weights[-1] += random.choice([0, np.inf, -np.inf], n_labels, p=[0.8, 0.1, 0.1])
    ranked = np.argsort(-(X @ weights[:-1] + weights[-1]), axis=1, kind="stable")
    for rows in (X.astype(float), sparse.csr_array(X.astype(float))):
        np.testing.assert_array_equal(SortedWeights(weights).search(rows, k)[0], ranked[:, :k])


def test_the_search_stops_once_no_unread_label_can_win():
    weights = np.array([np.arange(100.0), np.arange(100) / 1000])
    best, n_scored = SortedWeights(weights).search(np.ones((1, 1)), 2)
    assert (best.tolist(), n_scored) == ([[99, 98]], 3)


@linear_learners
def test_top_labels_are_those_with_the_highest_probabilities(name):
    X, Y = synthetic.topics(300, 20)
    Y[:, 3], Y[:, 7] = False, True
    model = make_learner(name, random_state=0)
    for rows, labels in ((X, Y), mixed_table(200)):  # A refit forgets the sorted weights.
        ranked = np.argsort(-model.fit(rows, labels).predict_proba(rows), axis=1, kind="stable")
        np.testing.assert_array_equal(model.top_labels(rows, 2), ranked[:, :2])
        np.testing.assert_array_equal(model.top_labels(rows, 99), ranked)


@linear_learners
def test_top_labels_needs_a_model_and_a_count(name):
    X, Y = mixed_table(50)
    with pytest.raises(NotFittedError):
        make_learner(name).top_labels(X, 1)
    with pytest.raises(ValueError, match="k must be a whole number above 0, not 0"):
        make_learner(name).fit(X, Y).top_labels(X, 0)
