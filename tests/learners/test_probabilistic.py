import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_info, threadpool_limits

from mlcore import make_learner, metrics
from mlcore.decision.thresholds import top_k
from mlcore.decision.trees import all_sets
from mlcore.learners.probabilistic import BY_NAME
from mlcore.learners.probabilistic.node_models import NodeModels
from tests.tables import mixed_table

VARIANTS = [
    *((name, {}) for name in BY_NAME),
    ("pcc", {"objective": "subset", "search": "beam"}),
    ("pcc", {"objective": "example_f1"}),
    ("classifier-tree", {"objective": "subset"}),
    ("classifier-tree", {"objective": "jaccard"}),
    ("gfm", {"independent": True}),
    ("plt", {"objective": "macro_f1"}),
]
every_variant = pytest.mark.parametrize(("name", "settings"), VARIANTS, ids=str)


def tangled(n_rows=300, n_labels=5):
    """Labels that share a cause which the features don't show."""
    random = np.random.default_rng(0)
    X, hidden = random.normal(size=(n_rows, 4)), random.normal(size=(n_rows, 2))
    causes = np.hstack([X * 0.6, hidden, random.normal(0, 0.3, (n_rows, 9))])
    return X, causes @ random.normal(size=(15, n_labels)) > 0.5


@every_variant
def test_it_learns_a_mixed_table_and_a_seed_repeats(name, settings):
    X, Y = mixed_table(400)
    first = make_learner(name, random_state=1, **settings).fit(X[:300], Y[:300])
    second = clone(first).fit(X[:300], Y[:300])
    probabilities, predicted = first.predict_proba(X[300:]), first.predict(X[300:])
    np.testing.assert_allclose(probabilities[50:], second.predict_proba(X[350:]))
    np.testing.assert_array_equal(predicted[50:], second.predict(X[350:]))
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    assert metrics.score("micro_f1", Y[300:], predicted) > 0.7
    assert first.model_size() > 0


@every_variant
def test_it_copes_with_sparse_rows_constant_labels_and_one_label(name, settings):
    X = sparse.random_array((12, 30), density=0.1, rng=0)
    Y = np.column_stack([np.ones(12), np.zeros(12), np.zeros(12), np.arange(12) % 2])
    model = make_learner(name, random_state=0, **settings)
    assert (model.fit(X, Y).predict(X)[:, :3] == Y[:, :3]).all()
    assert not model.fit(X, Y[:, 1:3]).predict(X).any()
    empty = pd.DataFrame({"gap": [np.nan] * 3, "same": "a"})
    assert model.fit(empty, Y[:3, 3:]).predict_proba(empty).shape == (3, 1)
    assert model.predict(empty).shape == (3, 1)


@pytest.mark.parametrize("name", BY_NAME)
def test_one_column_of_classes_works_too(name):
    X = np.random.default_rng(0).normal(size=(90, 3))
    y = np.array(["a", "b", "c"])[X.argmax(axis=1)]
    assert make_learner(name, random_state=0, objective="hamming").fit(X, y).score(X, y) > 0.8


def test_a_chain_decides_as_trying_every_label_set_does():
    (X, Y), sets = tangled(), all_sets(5)
    joint, X = np.ones((len(X), len(sets))), scale(X)
    for k in range(5):
        link = LogisticRegression().fit(np.hstack([X, Y[:, :k]]), Y[:, k])
        margins = link.decision_function(np.hstack([X, np.zeros((len(X), k))]))
        on = expit(margins[:, None] + sets[:, :k] @ link.coef_[0, 4:])
        joint *= np.where(sets[:, k], on, 1 - on)
    model = make_learner("pcc", objective="subset", n_samples=4000, random_state=0).fit(X, Y)
    mode = sets[joint.argmax(axis=1)]
    np.testing.assert_array_equal(model.predict(X), mode)
    assert (model.set_params(search="greedy").predict(X) != mode).any()
    np.testing.assert_allclose(model.predict_proba(X), joint @ sets, atol=0.003)
    sizes = sets.sum(1)[:, None] + sets.sum(1)
    expected = joint @ np.where(sizes, 2 * (1 * sets) @ sets.T / sizes.clip(1), 1)
    chosen = model.set_params(objective="example_f1").fit(X, Y).predict(X) @ [16, 8, 4, 2, 1]
    np.testing.assert_allclose(expected[np.arange(len(X)), chosen], expected.max(1), atol=0.003)


@pytest.mark.parametrize("name", ["pcc", "classifier-tree"])
def test_each_objective_gets_its_own_best_answer(name):
    sets = np.array([[1, 0, 0, 0], [0, 1, 1, 0], [0, 1, 0, 1], [0, 1, 0, 0]])
    Y = sets.repeat([36, 30, 28, 6], axis=0)
    X = np.zeros((100, 1))
    answers = {
        objective: make_learner(name, objective=objective, C=1e3).fit(X, Y).predict(X[:1]).tolist()
        for objective in ("subset", "hamming", "example_f1")
    }
    best = max(all_sets(4), key=lambda s: metrics.score("example_f1", Y, np.tile(s, (100, 1))))
    assert answers == {"subset": [[1, 0, 0, 0]], "hamming": [[0, 1, 0, 0]], "example_f1": [[*best]]}
    assert best.sum() > 1


def test_gfm_sees_a_dependence_that_its_variant_for_independent_labels_cannot():
    Y = np.array([[0, 0, 0], [1, 1, 1]]).repeat([54, 46], axis=0)
    X = np.zeros((100, 1))
    assert not make_learner("gfm").fit(X, Y).predict(X).any()
    assert make_learner("gfm", independent=True).fit(X, Y).predict(X).all()


def test_gfms_probabilities_add_up_to_each_labels_share():
    X, Y = tangled()
    probabilities = make_learner("gfm").fit(X, Y).predict_proba(X)
    assert probabilities.mean(axis=0) == pytest.approx(Y.mean(axis=0), abs=0.02)


def test_regressions_are_fitted_on_one_blas_thread(monkeypatch):
    n_threads, fit = set(), LogisticRegression.fit

    def watched_fit(*arguments, **options):
        n_threads.update(
            pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"
        )
        return fit(*arguments, **options)

    monkeypatch.setattr(LogisticRegression, "fit", watched_fit)
    with threadpool_limits(2, "blas"):
        make_learner("gfm").fit(*tangled(50, 2))
    assert n_threads == {1}


def test_rank_br_weighs_a_row_by_its_pairs_of_labels():
    # The second label is the commoner, but mostly in rows with 4 pairs to share, not 3.
    Y = np.array([[1, 0, 0, 0], [0, 1, 1, 0], [1, 1, 1, 1]]).repeat([45, 55, 10], axis=0)
    X = np.zeros((110, 1))
    scores = make_learner("rank-br", random_state=0).fit(X, Y).predict_proba(X[:1])[0]
    assert scores[:2] == pytest.approx(np.array([45 / 3, 55 / 4]) / (45 / 3 + 55 / 4), abs=1e-3)


def test_a_label_tree_predicts_as_scoring_every_label_does():
    X, Y = tangled(200, 13)
    X = sparse.csr_array(X * (abs(X) > 1.2))
    model = make_learner("plt", objective="macro_f1", random_state=0).fit(X, Y)
    probabilities = model.predict_proba(X)
    assert probabilities.mean(axis=0) == pytest.approx(Y.mean(axis=0), abs=0.03)
    assert len(set(model._thresholds)) > 6
    np.testing.assert_array_equal(model.predict(X), probabilities > model._thresholds)
    np.testing.assert_array_equal(model.top_labels(X, 4), np.argsort(-probabilities, axis=1)[:, :4])
    assert model.top_labels(X, 99).shape == (200, 13)
    np.testing.assert_array_equal(model.set_params(top_k=3).predict(X), top_k(probabilities, 3))


def test_tuned_thresholds_serve_their_objective():
    X, Y = tangled(900)
    Y &= np.random.default_rng(1).random(Y.shape) < 0.6
    found = {}
    for objective in ("micro_f1", "hamming"):
        model = make_learner("pcc", objective=objective, random_state=0).fit(X[:600], Y[:600])
        found[objective] = metrics.evaluate(Y[600:], model.predict(X[600:]))
    assert found["micro_f1"]["micro_f1"] > found["hamming"]["micro_f1"] + 0.1
    assert found["hamming"]["hamming"] < found["micro_f1"]["hamming"] - 0.03


def test_packed_node_models_equal_a_dense_product():
    random = np.random.default_rng(0)
    weights = sparse.random_array((7, 150), density=0.3, rng=0).toarray()
    weights[3], intercepts = 0, random.normal(size=7)
    X = sparse.random_array((20, 150), density=0.2, rng=1, format="csr")
    rows, models = random.integers(20, size=200), random.integers(7, size=200)
    found = NodeModels(zip(weights, intercepts, strict=True), 150).probabilities(X, rows, models)
    np.testing.assert_allclose(found, expit(X @ weights.T + intercepts)[rows, models], rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("pcc", "objective", "f1"),
        ("pcc", "search", "exact"),
        ("pcc", "epsilon", 0.6),
        ("pcc", "n_samples", 0),
        ("gfm", "independent", "no"),
        ("rank-br", "C", float("nan")),
        ("plt", "top_k", 1.5),
    ],
)
def test_a_parameter_out_of_range_is_named(name, key, value):
    with pytest.raises(ValueError, match=f"{key} must be"):
        make_learner(name, **{key: value}).fit(*tangled(10))
