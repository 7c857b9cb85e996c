import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

from mlcore import DataError, make_learner, metrics
from mlcore.decision.thresholds import OBJECTIVES
from mlcore.learners.base import Training
from mlcore.learners.black_box import models, tuning
from mlcore.learners.black_box.matrix import terms_of_text
from mlcore.support.checking_in import Interrupted, checking_in
from tests.learners.test_gc import NOT_APPLICABLE
from tests.tables import mixed_table


def black_box(**parameters):
    return make_learner("black-box", random_state=0, **parameters)


def held_out_f1(model, X, Y):
    """Learn from the even rows, and score on the odd ones."""
    return metrics.score("micro_f1", Y[1::2], model.fit(X[::2], Y[::2]).predict(X[1::2]))


def chessboard(n_rows=800):
    """No linear model can learn its label."""
    X = pd.DataFrame(np.random.default_rng(0).random((n_rows, 2)), columns=["a", "b"])
    return X, ((X.a > 0.4) ^ (X.b > 0.6)).to_frame("y")


def chatter(n_rows):
    words = np.random.default_rng(1).choice([f"w{n}" for n in range(300)], (n_rows, 8))
    return [" ".join(row) for row in words]


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@parametrize_with_checks(
    # The checks expect the likelier of two classes, and other objectives move the cut-off.
    [black_box(objective="hamming")],
    expected_failed_checks=lambda _: NOT_APPLICABLE,
)
def test_scikit_learn_conventions(estimator, check, monkeypatch):
    # The checks fit hundreds of times, and none of them depends on how well it is tuned.
    monkeypatch.setattr(tuning, "MOST_TREES", 3)
    monkeypatch.setattr(tuning, "C_VALUES", [1.0])
    monkeypatch.setattr(tuning, "N_FOLDS", 2)
    check(estimator)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_it_learns_from_every_kind_of_column_for_every_objective(objective):
    assert held_out_f1(black_box(objective=objective), *mixed_table(600)) > 0.9


@pytest.mark.usefixtures("quick_black_box")
def test_one_seed_gives_one_model():
    X, Y = mixed_table(200)
    first, second = (black_box().fit(X, Y).predict_proba(X) for _ in range(2))
    np.testing.assert_array_equal(first, second)


def test_a_text_beside_numbers_does_not_make_it_linear():
    X, Y = chessboard()
    assert held_out_f1(model := black_box(), X.assign(note=chatter(len(X))), Y) > 0.9
    assert model.method_ == "gradient boosting"


def test_many_weak_signs_in_a_text_are_added_up():
    texts = chatter(3000)
    Y = np.array([[sum(int(word[1:]) % 2 for word in text.split()) > 4] for text in texts])
    assert held_out_f1(model := black_box(), texts, Y) > 0.8
    assert model.method_ == "logistic regression on TF-IDF"


@pytest.mark.usefixtures("quick_black_box")
def test_a_category_may_have_more_values_than_boosting_has_bins():
    codes = np.random.default_rng(0).integers(400, size=6000)
    X = pd.DataFrame({"shop": pd.Categorical([f"s{code}" for code in codes])})
    assert held_out_f1(black_box(), X, (codes % 3 == 0)[:, np.newaxis]) > 0.95


def test_the_terms_of_a_text():
    assert set(terms_of_text(" my refunds ")) == {"my", "refunds", "my refunds", "refu*"}
    assert set(terms_of_text(" 不好吃 慢 ")) == {
        "不",
        "好",
        "吃",
        "不 好",
        "好 吃",
        "不 好 吃",
        "慢",
    }


def test_it_copes_with_sparse_rows_and_labels_that_are_constant_rare_or_unknown():
    X = sparse.random_array((40, 30), density=0.1, rng=0)
    Y = np.column_stack([np.ones(40), np.zeros(40), np.full(40, np.nan), np.arange(40) == 3])
    model = black_box().fit(X, Y)
    assert (model.predict(X)[:, :3] == [1, 0, 0]).all()
    assert 0 < model.predict_proba(X)[:, 3].mean() < 0.1
    empty = pd.DataFrame({"gap": [np.nan] * 40, "same": "a", "items": [[n] for n in range(40)]})
    assert black_box().fit(empty, Y).predict_proba(empty).shape == (40, 4)


@pytest.mark.usefixtures("quick_black_box")
def test_a_row_gets_exactly_one_class():
    X, y = load_wine(return_X_y=True)
    assert black_box(objective="macro_f1").fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    noise = np.random.default_rng(0).random(X.shape)
    assert (black_box().fit(noise, np.eye(3)[y]).predict(noise).sum(axis=1) == 1).all()


def test_a_grade_implies_the_lower_ones():
    X = np.random.default_rng(0).random((300, 8))
    grades = (X[:, 0] + np.random.default_rng(1).normal(0, 0.5, 300))[:, None] > [0.4, 0.45, 0.5]
    Y = pd.DataFrame(grades, columns=[f"pain ≥ {n}" for n in (1, 2, 3)])
    model = black_box(objective="macro_f1").fit(X, Y)
    assert (np.diff(model.predict(X)) <= 0).all()
    assert (np.diff(model.predict_proba(X)) <= 0).all()


def test_the_cut_off_follows_the_objective():
    random = np.random.default_rng(0)
    X = random.integers(2, size=(3000, 1))
    Y = random.random(X.shape) < np.where(X, 0.35, 0.02)
    assert black_box().fit(X, Y).predict([[0], [1]]).tolist() == [[0], [1]]
    assert not black_box(objective="hamming").fit(X, Y).predict([[0], [1]]).any()


def test_the_cut_off_is_tuned_on_rows_of_which_the_models_saw_no_copy():
    random = np.random.default_rng(0)
    X, Y = random.normal(size=(300, 100)), random.random((300, 1)) < 0.5
    training = Training.of(X, Y, weights=random.integers(1, 6, 300))
    tuned = tuning.tune(X[training.rows], training, seed=0)
    assert tuned.is_scored.all()
    # Chance gives up to about 0.25, and folds that part the copies over 0.9.
    assert np.corrcoef(tuned.probabilities[:, 0], training.Y[:, 0])[0, 1] < 0.5


def test_only_the_commonest_labels_are_boosted_where_there_are_many(monkeypatch):
    monkeypatch.setattr(tuning, "MOST_BOOSTED_LABELS", 1)
    X, Y = chessboard()
    training = Training.of(X, pd.concat([(X.a > 0.9).rename("rare"), Y], axis=1))
    assert list(tuning.tune(X.to_numpy(), training, seed=0).n_trees) == [1]


def test_it_checks_in_after_every_tree():
    X, Y = chessboard()
    calls = []
    with checking_in(lambda: calls.append(1)):
        models.BoostedModel(
            models.KnownRows(X.to_numpy(), Y.y.to_numpy(), copies=1), seed=0, n_trees=30
        )
    assert len(calls) >= 30


@pytest.mark.parametrize(("n_jobs", "expected"), [(None, 1), (2, 2)])
def test_it_uses_one_thread_unless_asked(n_jobs, expected):
    seen = set()

    def look():
        seen.update(p["num_threads"] for p in threadpool_info() if p["user_api"] == "openmp")
        raise Interrupted  # On a busy machine, a whole fit on two threads is very slow.

    with threadpool_limits(3, "openmp"), checking_in(look), pytest.raises(Interrupted):
        black_box(n_jobs=n_jobs).fit(*chessboard(50))
    assert seen == {expected}


def test_it_is_refused_if_memory_is_short(monkeypatch):
    monkeypatch.setattr("mlcore.support.memory.free_bytes", lambda: 1000)
    with pytest.raises(DataError, match="more than is free"):
        black_box().fit(*chessboard())
