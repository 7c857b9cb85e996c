import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from mlcore import DataError, make_learner
from mlcore.learners.binary import BinaryModel, logistic
from tests.tables import mixed_table


def test_br_logistic_is_a_logistic_regression_on_standardised_numbers():
    random = np.random.default_rng(0)
    X = random.normal(50, 9, (80, 4))
    Y = X[:, :2] + random.normal(0, 5, (80, 2)) > 50
    expected = [LogisticRegression().fit(scale(X), y).predict_proba(scale(X))[:, 1] for y in Y.T]
    found = make_learner("br-logistic").fit(X, Y).predict_proba(X)
    np.testing.assert_allclose(found.T, expected, atol=1e-6)


def test_columns_and_categories_are_matched_by_name():
    X, Y = mixed_table()
    model = make_learner("br-logistic").fit(X, Y)
    assert (model.predict(X) == Y).mean(axis=None) > 0.85
    other = X[X.columns[::-1]].assign(extra="x", day=X.day.dt.strftime("%Y-%m-%d"))
    other["colour"] = X.colour.cat.set_categories(["new", "red", "green", "blue"])
    np.testing.assert_allclose(model.predict_proba(other), model.predict_proba(X))
    assert np.isfinite(model.predict_proba(X[:1].assign(colour="new", flag=np.nan))).all()
    with pytest.raises(DataError, match="missing: size"):
        model.predict(X.drop(columns="size"))
    with pytest.raises(DataError, match="'size' holds infinity"):
        model.predict(X.assign(size=np.inf))


def test_mostly_zero_data_stays_sparse_in_any_form():
    X = sparse.random_array((60, 200), density=0.03, rng=0).toarray()
    X[0, 0] = np.nan
    Y = X[:, 1:3] > 0
    found = []
    for form in (X, sparse.csr_array(X), pd.DataFrame(X).astype(pd.SparseDtype(float, 0))):
        model = make_learner("br-logistic").fit(form, Y)
        assert model._matrix(form).nnz == np.count_nonzero(X) + 1
        found.append(model.predict_proba(form))
    np.testing.assert_allclose(found[1:], found[:2])


def test_a_binary_model_copes_with_a_target_that_is_constant_where_it_counts():
    X, y = np.arange(4.0)[:, None], np.array([False, False, True, True])
    assert BinaryModel(logistic(), X, y | True).probabilities(X).tolist() == [1] * 4
    assert BinaryModel(logistic(), X[:0], y[:0]).probabilities(X).tolist() == [0] * 4
    assert (
        BinaryModel(logistic(), X, y, np.array([1, 1, 0, 0])).probabilities(X).tolist() == [0] * 4
    )
    assert BinaryModel(logistic(), X, y, np.array([1, 1, 99, 99])).probabilities(X)[1] > 0.5
