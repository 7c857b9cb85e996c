import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from mlcore import DataError
from mlcore.data.dataset import Dataset
from mlcore.data.samples import load_sample
from mlcore.evaluation.dependence import label_dependence
from tests.tables import mixed_table


def dataset(X, *labels):
    Y = pd.DataFrame(np.column_stack(labels).astype(float)).add_prefix("y")
    return Dataset("made", pd.DataFrame(X).add_prefix("x"), Y)


def n_clear(data):
    found = label_dependence(data)
    return found.overall.n_clear, found.given_features.n_clear


@pytest.mark.parametrize(
    "cause",
    [lambda X: X.sum(axis=1), lambda X: 6.0 * (abs(X[:, 0]) > 0.7) - 3],
    ids=["sum", "band"],
)
def test_a_link_that_the_features_make_fades_given_them(cause):
    random = np.random.default_rng(0)
    X = random.normal(size=(800, 15))
    data = dataset(X, *(cause(X) + random.logistic(size=(2, 800)) > 0))
    found = label_dependence(data, ["y0", "y1"])
    np.testing.assert_allclose(found.overall.correlation, data.Y.corr())
    assert (found.overall.n_clear, found.given_features.n_clear) == (1, 0)
    assert "Of 1 pair of labels, 1 is clearly linked" in found.advice
    assert "much the same" in found.advice


def test_a_hidden_cause_can_link_labels_that_look_independent_over_the_whole_set():
    random = np.random.default_rng(0)
    seen, hidden = random.normal(size=(2, 800))
    found = label_dependence(dataset(seen, hidden + seen > 0, hidden - seen > 0))
    assert (found.overall.n_clear, found.given_features.n_clear) == (0, 1)
    assert found.given_features.correlation.iloc[0, 1] > 0.2
    assert "may differ" in found.advice


def test_a_sample_with_independent_noise_has_links_only_over_the_whole_set():
    overall, given = n_clear(load_sample("clinic"))
    assert (overall > 0, given) == (True, 0)


def test_labels_that_the_features_settle_have_no_link_left():
    x = np.random.default_rng(0).normal(size=(600, 4)) > 0
    assert n_clear(dataset(x, x[:, 0] & x[:, 1], x[:, 0] & x[:, 1])) == (1, 0)


def test_chance_is_no_link_among_few_rows_or_rare_labels():
    random = np.random.default_rng(0)
    assert n_clear(dataset(random.random((50, 5)), *(random.random((10, 50)) < 0.4))) == (0, 0)
    once = np.arange(300) == 0
    rare = dataset(random.random(300), once, once, once & False, once | True)
    assert n_clear(rare) == (0, 0)
    assert "too few rows" in label_dependence(rare).advice


def test_a_large_set_is_sampled_and_its_telling_words_are_found():
    random = np.random.default_rng(0)
    X = sparse.random_array((5000, 300), density=0.02, rng=0).toarray() > 0
    Y = X[:, 290:].any(axis=1) ^ (random.random((12, 5000)) < 0.05)
    data = dataset(pd.DataFrame(1.0 * X).astype(pd.SparseDtype(float, 0)), *Y)
    found = label_dependence(data)
    assert (found.n_rows, found.overall.n_clear, found.given_features.n_clear) == (4000, 45, 0)


def test_it_takes_every_kind_of_column_and_says_when_there_is_too_little():
    X, Y = mixed_table()
    Y = Y.assign(copy=Y.big).astype(float)
    Y.iloc[:10, 0] = np.nan
    found = label_dependence(Dataset("mixed", X.assign(huge=1e300 * X.flag), Y))
    assert (found.n_rows, found.given_features.clear.loc["big", "copy"]) == (140, True)
    for few in (Dataset("rows", X[:55], Y[:55]), Dataset("labels", X, Y[["warm"]])):
        with pytest.raises(DataError, match="takes 2 labels and 50 labelled rows"):
            label_dependence(few)
