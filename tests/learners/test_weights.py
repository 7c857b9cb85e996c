import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from mlcore import LEARNERS, DataError, GCClassifier, load_dataset, make_learner, metrics
from mlcore.data.splits import hold_out
from mlcore.data.weights import copies_of_each, repeated
from mlcore.evaluation.inspection import Inspection
from tests.tables import mixed_table

RANDOM = np.random.default_rng(0)


def survey(n_rows=600):
    """A few heavy rows have the label where x is high, and many light ones where it is low."""
    random = np.random.default_rng(1)
    x, is_heavy = random.random(n_rows).round(2), random.random(n_rows) < 0.3
    weights = np.where(is_heavy, 9000, 400) * random.uniform(0.8, 1.2, n_rows)
    high = (x > 0.5) == is_heavy
    return pd.DataFrame({"x": x}), pd.DataFrame({"high": high, "other": x > 0.8}), weights


@given(st.lists(st.floats(0, 1e9, allow_subnormal=False), min_size=1, max_size=30).filter(any))
def test_rows_are_copied_in_proportion_to_their_weights(weights):
    rows = repeated(np.arange(len(weights)), weights := np.array(weights))
    counts = np.bincount(rows, minlength=len(weights))
    assert np.abs(counts - len(rows) * weights / weights.sum()).max() <= 1 + 1e-5
    assert not counts[weights == 0].any()
    assert copies_of_each(rows).mean() == pytest.approx(counts @ counts / counts.sum())


@pytest.mark.parametrize("name", [name for name in LEARNERS if "published" not in name])
def test_a_learner_follows_the_heavy_rows_or_says_that_it_cannot(name):
    X, Y, weights = survey()
    learner, probe = make_learner(name, random_state=0), pd.DataFrame({"x": [0.1, 0.95]})
    if name == "ml-knn":
        with pytest.raises(DataError, match="cannot weigh rows"):
            learner.fit(X, Y, sample_weight=weights)
    elif name == "constant":
        assert learner.fit(X, Y, sample_weight=1.0 * Y.other).predict(probe)[0, 1] == 1
    elif name in ("bp-mll", "rank-br"):  # They only rank a row's labels against each other.
        Y = Y.assign(other=~Y.high)
        assert learner.fit(X, Y, sample_weight=weights).predict(probe)[:, 0].tolist() == [0, 1]
    else:
        low, high = learner.fit(X, Y, sample_weight=weights).predict_proba(probe)[:, 0]
        assert low < high


@pytest.mark.parametrize("voting", ["any", "weighted"])
def test_only_the_ratios_of_weights_matter(voting):
    (X, Y), counts = mixed_table(200), RANDOM.integers(0, 4, 200)
    model = GCClassifier(voting=voting, generations=4, random_state=0)
    expected = str(model.fit(X, Y, sample_weight=counts).rules_)
    assert str(model.fit(X, Y, sample_weight=counts / 7).rules_) == expected
    assert str(model.fit(X, Y, sample_weight=[5] * 200).rules_) == str(model.fit(X, Y).rules_)


def test_copies_of_a_row_are_no_evidence_for_noise():
    X, weights = RANDOM.random((600, 10)), RANDOM.lognormal(size=600)
    Y = np.column_stack([X[:, 0] > 0.7, X[:, 1] > 0.7]) ^ (RANDOM.random((600, 2)) < 0.1)
    assert GCClassifier(random_state=0).fit(X, Y, sample_weight=weights).rules_.n_conditions <= 4


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, -1, 1], "row 2 is -1"),
        ([1, 1, None], "row 3 is nan"),
        ([1], "3 rows"),
        ([0] * 3, "zero"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(DataError, match=message):
        GCClassifier().fit([[1], [2], [3]], [[0], [1], [1]], sample_weight=weights)


def test_weighted_scores_are_those_of_repeated_rows_and_of_scikit_learn():
    Y, scores, counts = (
        RANDOM.random((80, 4)) < 0.4,
        RANDOM.random((80, 4)),
        RANDOM.integers(0, 5, 80),
    )
    partly = np.where(RANDOM.random(Y.shape) < 0.2, np.nan, Y)
    for truth in (Y, partly):
        expected = metrics.evaluate(
            *(own.repeat(counts, 0) for own in (truth, scores > 0.5, scores))
        )
        assert metrics.evaluate(truth, scores > 0.5, scores, counts / 9) == pytest.approx(expected)
    expected = reference.f1_score(Y, scores > 0.5, average="macro", sample_weight=counts)
    assert metrics.score("macro_f1", Y, scores > 0.5, counts) == pytest.approx(expected)


def test_a_column_of_weights_is_no_feature_and_weighs_every_figure():
    X, Y, weights = survey()
    data = load_dataset(X.assign(w=weights).join(Y), list(Y), weight="w")
    assert (list(data.X), data.weights.tolist()) == (["x"], weights.tolist())
    rules = GCClassifier(random_state=0).fit(X, Y, sample_weight=weights).rules_
    tried = Inspection(rules, data, split := hold_out(data, 0.5, 0))
    truth, given, own = Y.to_numpy()[split.test], rules.predict(X)[split.test], weights[split.test]
    f1 = reference.f1_score(truth, given, average="micro", sample_weight=own)
    assert tried.score("micro_f1", "test") == pytest.approx(f1)
    place = next(iter(rules.votes["high"]))
    meets, figures = tried.fired[split.test, place], tried.votes[place, "high"]
    assert figures["test_precision"] == pytest.approx(
        np.average(truth[meets, 0], weights=own[meets])
    )
    with pytest.raises(DataError, match="row 3: 'w' is -1"):
        load_dataset(X.assign(w=[1, 2, -1] * 200).join(Y), list(Y), weight="w")


def test_a_row_with_no_weight_counts_for_nothing_with_a_notice():
    table = pd.DataFrame({"x": [5, 7, 5, 9], "w": [2, None, 1, None], "y": [0, 1, 1, 0]})
    data = load_dataset(table, "y", weight="w")
    assert data.weights.tolist() == [2, 0, 1, 0]
    (notice,) = (notice for notice in data.notices if notice.option == "weight")
    assert (notice.line, notice.is_danger, "2 rows" in notice) == (2, True, True)


@pytest.mark.filterwarnings("ignore:The y_prob values do not sum")
@pytest.mark.parametrize("name", ["gc-k", "ender", "br-logistic", "ml-knn", "plt"])
@pytest.mark.parametrize("n_labels", [1, 2, 3])
def test_scikit_learns_scorers_see_every_label(name, n_labels):
    X = RANDOM.random((120, 3))
    Y = (X + RANDOM.normal(0, 0.2, X.shape) > 0.5)[:, :n_labels].astype(int)
    model = make_learner(name, random_state=0).fit(X, Y)
    chances = model.predict_proba(X)
    expected = {
        "roc_auc": reference.roc_auc_score(Y, chances),
        "neg_log_loss": -reference.log_loss(Y, chances),
        "f1" if n_labels == 1 else "f1_micro": metrics.score("micro_f1", Y, model.predict(X)),
    }
    found = {scoring: reference.get_scorer(scoring)(model, X, Y) for scoring in expected}
    assert found == pytest.approx(expected)
