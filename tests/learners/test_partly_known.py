"""An unknown label counts neither for nor against anything."""

import numpy as np
import pandas as pd
import pytest

from mlcore import DataError, GCClassifier, make_learner, metrics
from mlcore.data.dataset import Dataset
from mlcore.data.splits import hold_out
from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evaluation.comparison import Comparison, whole_row_notices
from mlcore.evaluation.inspection import Inspection
from mlcore.learners.base import RowsLeftOutWarning
from mlcore.rules.editing import Draft

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.integers(10, size=(1200, 4)), columns=list("abcd"))
Y = pd.DataFrame({"p": X.a > 6, "q": (X.b > 4) & (X.c > 2), "r": X.d < 3, "s": X.a > 4}).astype(int)
ONE_EACH = Y.where(RANDOM.integers(4, size=(1200, 1)) == np.arange(4))
SOME = Y.where(RANDOM.random(Y.shape) < 0.8)


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("voting", ["any", "weighted"])
def test_one_known_label_in_each_row_is_enough(voting, objective):
    model = GCClassifier(voting=voting, objective=objective, generations=10, random_state=0)
    assert (model.fit(X, ONE_EACH).predict(X) == Y).all(axis=None)
    assert model.predict_proba(X)[Y == 1].mean() > 0.7


@pytest.mark.parametrize("name", ["ender", "br-gepclass", "black-box"])
def test_other_learners_use_every_known_label(name):
    predicted = make_learner(name, random_state=0).fit(X, ONE_EACH).predict(X)
    assert metrics.score("micro_f1", Y, predicted) > 0.98


@pytest.mark.parametrize("name", ["lp-tree", "lp-gepclass", "gc-k-published"])
def test_a_learner_that_needs_whole_rows_says_so(name):
    learner, whole = make_learner(name, random_state=0), SOME.notna().all(axis=1)
    if name != "lp-tree":
        learner.set_params(generations=2)
    with pytest.warns(
        RowsLeftOutWarning, match=f"leaves out {(~whole).sum() - SOME.isna().all(axis=1).sum()} of"
    ):
        predicted = learner.fit(X, SOME).predict(X)
    assert (predicted == learner.fit(X[whole], Y[whole]).predict(X)).all()
    with pytest.raises(DataError, match="needs rows whose labels are all known"):
        learner.fit(X, ONE_EACH)


def test_scores_are_those_of_each_rows_known_labels():
    truth, chances = SOME.to_numpy()[:80], RANDOM.integers(4, size=(80, 4)) / 3
    truth = np.vstack([truth[1:], [np.nan] * 4])
    found, known = metrics.evaluate(truth, chances > 0.5, chances), ~np.isnan(truth)
    rows = [
        (t[None, k], c[None, k]) for t, c, k in zip(truth, chances, known, strict=True) if k.any()
    ]
    by_row = pd.DataFrame([metrics.evaluate(t, c > 0.5, c) for t, c in rows]).mean()
    by_cell = metrics.evaluate(truth[known][:, None], chances[known][:, None] > 0.5)
    labels = [(t[k, None], c[k, None]) for t, c, k in zip(truth.T, chances.T, known.T, strict=True)]
    by_label = pd.DataFrame([metrics.evaluate(t, c > 0.5, c) for t, c in labels]).mean()
    for name, value in found.items():
        is_pooled = name.startswith(("micro", "hamming", "label"))
        is_by_label = name.startswith("macro") or name.endswith("auc")
        expected = by_cell if is_pooled else by_label if is_by_label else by_row
        assert value == pytest.approx(expected[name]), name


def test_a_right_rule_is_never_called_wrong():
    data = Dataset("t", X, ONE_EACH)
    rules = GCClassifier(generations=10, random_state=0).fit(X, Y).rules_
    tried = Inspection(rules, data, split := hold_out(data, 0.25, 0))
    assert len(split.train) + len(split.test) == len(X)
    assert tried.score("subset", "test") == tried.label_f1("test").min() == 1
    assert (tried.rule_table.test_precision == 1).all()
    assert not any(len(tried.outcomes(place, "test").wrong) for place in range(len(rules)))
    assert tried.label_table("test")[["tp", "tn"]].sum(axis=None) == len(split.test)
    draft = Draft(rules, X, ONE_EACH)
    place = draft.add("IF a > 8 THEN p")
    assert draft.rules[place].weights[0] > 0.95


def test_a_comparison_scores_the_known_labels_and_names_who_leaves_rows_out():
    datasets = {"t": Dataset("t", X, SOME)}
    learners = {"rules": GCClassifier(generations=5), "tree": make_learner("br-tree")}
    assert Comparison(datasets, learners, 2, time_limit=None).run().micro_f1.min() > 0.98
    (notice,) = whole_row_notices(datasets, learners)
    assert notice.startswith("On t, 'tree' can learn only from rows whose labels are all known")
