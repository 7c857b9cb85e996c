import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from mlcore import make_learner, metrics
from mlcore.learners.classic import BY_NAME
from mlcore.learners.classic.network import Network, separating_thresholds
from tests.tables import mixed_table


def blobs(n_rows=60, n_labels=4):
    random = np.random.default_rng(0)
    X = random.normal(size=(n_rows, n_labels + 1))
    return X, X[:, :n_labels] + random.normal(0, 0.5, (n_rows, n_labels)) > 0.3


@pytest.mark.parametrize("name", BY_NAME)
def test_it_learns_a_mixed_table_and_a_seed_repeats(name):
    X, Y = mixed_table(400)
    first, second = (make_learner(name, random_state=1).fit(X[:300], Y[:300]) for _ in range(2))
    probabilities = first.predict_proba(X[300:])
    np.testing.assert_array_equal(probabilities, second.predict_proba(X[300:]))
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    least = 0.4 if name == "constant" else 0.65
    assert metrics.score("micro_f1", Y[300:], first.predict(X[300:])) > least
    assert (first.model_size() > 0) == (name != "constant")


@pytest.mark.parametrize("name", BY_NAME)
def test_it_copes_with_sparse_rows_constant_labels_and_one_label(name):
    X = sparse.random_array((12, 30), density=0.1, rng=0)
    Y = np.column_stack([np.ones(12), np.zeros(12), np.zeros(12), np.arange(12) % 2])
    predicted = make_learner(name, random_state=0).fit(X, Y).predict(X)
    assert (predicted[:, :3] == Y[:, :3]).all()
    empty = pd.DataFrame({"gap": [np.nan] * 12, "same": "a"})
    assert make_learner(name).fit(empty, Y[:, 3:]).predict_proba(empty).shape == (12, 1)


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@parametrize_with_checks(
    [make_learner("br-tree", random_state=0)],
    expected_failed_checks=lambda _: {
        "check_supervised_y_2d": "one column is one label",
        "check_classifiers_multilabel_output_format_predict_proba": "a leaf may be pure",
    },
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", BY_NAME)
def test_a_column_of_yes_and_no_is_learned_as_a_table_of_one_label_is(name):
    X, Y = blobs(n_labels=1)
    of_table = make_learner(name, random_state=0).fit(X, Y)
    of_column = make_learner(name, random_state=0).fit(X, np.where(Y[:, 0], "yes", "no"))
    np.testing.assert_array_equal(of_column.predict(X) == "yes", of_table.predict(X)[:, 0])
    assert of_column.predict_proba(X)[:, 1] == pytest.approx(of_table.predict_proba(X)[:, 0])


def test_ml_knn_equals_a_naive_version():
    (X, Y), k, n = blobs(), 5, 45
    scaled = (X - X[:n].mean(axis=0)) / X[:n].std(axis=0)

    def count(row, label):
        others = sorted(
            set(range(n)) - {row}, key=lambda i: np.linalg.norm(scaled[i] - scaled[row])
        )
        return Y[others[:k], label].sum()

    expected = np.zeros(Y[n:].shape)
    for label in range(Y.shape[1]):
        seen = np.ones((2, k + 1))
        for row in range(n):
            seen[int(Y[row, label]), count(row, label)] += 1
        prior = (1 + Y[:n, label].sum()) / (2 + n)
        for row in range(n, len(X)):
            off, on = seen[:, count(row, label)] / seen.sum(axis=1) * [1 - prior, prior]
            expected[row - n, label] = on / (on + off)
    model = make_learner("ml-knn", k=k).fit(X[:n], Y[:n])
    np.testing.assert_allclose(model.predict_proba(X[n:]), expected)


def test_bp_mll_s_gradient_is_that_of_the_pairwise_loss():
    X, Y = blobs(12)
    Y[0], Y[1] = True, False
    shapes = [(5, 3), (3,), (3, 4), (4,)]
    ends = np.cumsum([np.prod(shape) for shape in shapes])

    def network(flat):
        return Network(*map(np.reshape, np.split(flat, ends[:-1]), shapes))

    def loss(flat):
        rows = zip(network(flat).forward(X)[1], Y, strict=True)
        pairs = ([np.exp(off - on) for on in c[y] for off in c[~y]] for c, y in rows)
        return sum(np.mean(row) for row in pairs if row)

    flat = np.random.default_rng(0).normal(size=ends[-1])
    found = np.concatenate([part.ravel() for part in network(flat).gradient(X, Y)])
    np.testing.assert_allclose(found, approx_fprime(flat, loss), atol=1e-5)


def test_bp_mll_aims_its_threshold_between_the_true_and_the_false():
    outputs = np.array([[0.9, -0.5, 0.1]] * 3)
    Y = np.array([[1, 0, 1], [0, 0, 0], [1, 1, 1]], bool)
    np.testing.assert_allclose(separating_thresholds(outputs, Y), [-0.2, 1.0, -0.6])


def test_a_powerset_predicts_only_sets_that_it_saw_and_rakel_on_all_labels_is_one():
    X, Y = blobs(40, 6)
    new = scale(np.random.default_rng(1).normal(size=(200, 7)))
    predicted = make_learner("lp-tree", random_state=0).fit(X, Y).predict(new)
    assert set(map(tuple, predicted)) <= set(map(tuple, Y.astype(int)))
    whole = make_learner("rakel", subset_size=6, random_state=0).fit(X, Y)
    np.testing.assert_array_equal(whole.predict(new), predicted)
    assert make_learner("rakel").fit(X, Y)._subsets.shape == (12, 3)


def test_clr_counts_votes_against_the_virtual_label():
    X, Y = np.zeros((4, 1)), np.array([[1, 1, 0], [1, 0, 0], [1, 0, 0], [0, 1, 1]])
    # The first label beats all, and the third loses to all. The second draws with the virtual one.
    model = make_learner("clr").fit(X, Y)
    leads = (model.predict_proba(X)[0] - 0.5) * 14
    assert np.floor(leads).tolist() == [3, 0, -3]
    assert model.predict(X)[0].tolist() == [1, 1, 0]


def test_a_parameter_out_of_range_is_named():
    with pytest.raises(ValueError, match=r"k must be a whole number above 0, not 2\.5"):
        make_learner("ml-knn", k=2.5).fit(*blobs())
