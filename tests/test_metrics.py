import subprocess
import sys
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn import metrics as reference

from mlcore import DataError, metrics
from mlcore.metrics import METRICS, evaluate, score


@st.composite
def cases(draw):
    """True labels, predictions and scores that tie often."""
    shape = draw(st.tuples(st.integers(1, 8), st.integers(2, 5)))
    flags = arrays(int, shape, elements=st.integers(0, 1))
    return draw(flags), draw(flags), draw(arrays(float, shape, elements=st.integers(-1, 2)))


@given(cases())
def test_predictions_score_as_in_scikit_learn(case):
    Y, predicted, _ = case
    expected = {
        "hamming": reference.hamming_loss(Y, predicted),
        "label_accuracy": reference.accuracy_score(Y.ravel(), predicted.ravel()),
        "subset": reference.accuracy_score(Y, predicted),
        "jaccard": reference.jaccard_score(Y, predicted, average="samples", zero_division=1),
    }
    empty_rows = np.mean(~(Y | predicted).any(axis=1))
    for family, average in {"micro": "micro", "macro": "macro", "example": "samples"}.items():
        values = reference.precision_recall_fscore_support(
            Y, predicted, average=average, zero_division=0
        )
        for name, value in zip(("precision", "recall", "f1"), values, strict=False):
            expected[f"{family}_{name}"] = value + (empty_rows if family == "example" else 0)
    found = evaluate(Y, predicted)
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@given(cases())
def test_rankings_score_as_in_scikit_learn(case):
    Y, _, scores = case
    coverage = reference.coverage_error(Y, scores) - Y.any(axis=1).mean()
    assert score("coverage", Y, scores) == pytest.approx(coverage)
    precision = reference.label_ranking_average_precision_score(Y, scores)
    assert score("average_precision", Y, scores) == pytest.approx(precision)
    # scikit-learn counts a tie as 1, and as 0 once the true labels are nudged up.
    losses = [reference.label_ranking_loss(Y, scores + nudge * Y) for nudge in (0, 0.1)]
    assert score("ranking_loss", Y, scores) == pytest.approx(np.mean(losses))


@given(cases(), st.integers(1, 6))
def test_precision_at_k_averages_over_the_orders_of_ties(case, k):
    Y, _, scores = case
    hits = [
        truth[sorted(order, key=lambda label: -row[label])[:k]].sum()
        for truth, row in zip(Y, scores, strict=True)
        for order in permutations(range(Y.shape[1]))
    ]
    assert metrics.precision_at(Y, scores, k) == pytest.approx(np.mean(hits) / k)


def test_worked_values():
    Y = [[1, 0, 1, 0], [0, 0, 0, 0], [0, 1, 0, 0]]
    predicted = [[1, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]
    scores = [[np.inf, 0.5, 0.5, -np.inf], [0, 0, 0, 0], [0.7, 0.7, 0.1, 0.1]]
    expected = {
        "example_precision": (1 + 1 + 0) / 3,
        "macro_f1": 1 / 4,
        "alpha_evaluation": (1 / 4 + 1 + 0) / 3,
        "one_error": (0 + 1 + 1 / 2) / 3,
        "coverage": (2 + 0 + 1) / 3,
        "ranking_loss": (1 / 8 + 0 + 1 / 6) / 3,
        "average_precision": (5 / 6 + 1 + 1 / 2) / 3,
        "precision_at_3": (2 / 3 + 0 + 1 / 3) / 3,
    }
    found = evaluate(Y, predicted, scores)
    assert list(found) == list(METRICS)
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert metrics.alpha_evaluation(Y, predicted, 3) == pytest.approx((1 / 8 + 1) / 3)


@pytest.mark.parametrize("name", METRICS)
def test_a_metric_knows_its_direction(name):
    Y = np.eye(8, dtype=int)
    good, bad = (score(name, Y, guess) for guess in (Y, 1 - Y))
    assert good < bad if METRICS[name].is_loss else good > bad


def test_blocks_and_containers_change_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    Y, scores = rng.random((50, 7)) < 0.3, rng.random((50, 7)).round(1)
    expected = evaluate(Y, scores > 0.5, scores)
    monkeypatch.setattr(metrics.label_ranking, "BLOCK_CELLS", 21)
    found = evaluate(pd.DataFrame(Y * 1.0), sparse.csr_array(scores > 0.5), pd.DataFrame(scores))
    assert found == expected


def test_no_rows_have_no_score():
    nothing = np.zeros((0, 3))
    assert np.isnan(list(evaluate(nothing, nothing, nothing).values())).all()


def test_label_scores():
    Y, predicted = [[1, 0], [1, 0], [1, 0], [0, 0]], [[1, 0], [0, 0], [0, 0], [1, 0]]
    table = metrics.label_scores(Y, predicted, ["a", "b"])
    assert list(table) == ["tp", "fp", "fn", "tn", "precision", "recall", "f1"]
    assert list(table.loc["a"]) == pytest.approx([1, 1, 2, 0, 1 / 2, 1 / 3, 2 / 5])
    assert list(table.loc["b"]) == [0, 0, 0, 4, 0, 0, 0]


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("n_labels", [1, 3])
def test_the_areas_are_scikit_learns_with_ties_weights_and_unknown_labels(n_labels, is_weighted):
    rng = np.random.default_rng(0)
    Y = (rng.random((200, n_labels)) < 0.2).astype(float)
    scores = (rng.random(Y.shape) + 0.3 * Y).round(1)
    Y[rng.random(Y.shape) < 0.1] = np.nan
    weights = rng.integers(0, 9, 200) / 7 if is_weighted else np.ones(200)
    areas = {"auc": reference.roc_auc_score, "pr_auc": reference.average_precision_score}
    for name, area in areas.items():
        expected = [
            area(Y[known, label], scores[known, label], sample_weight=weights[known])
            for label, known in enumerate(~np.isnan(Y.T))
        ]
        found = score(name, Y, scores, weights if is_weighted else None)
        assert found == pytest.approx(np.mean(expected))


def test_a_label_that_never_varies_has_no_area():
    assert np.isnan(score("auc", [[1], [1]], [[0.2], [0.9]]))
    assert score("auc", [[0, 0], [0, 1]], [[0.9, 0.2], [0.1, 0.7]]) == 1


@pytest.mark.parametrize(
    ("columns", "target"),
    [
        ({"a": [0, 1, 1]}, "one label"),
        ({"a": [0, 1, np.nan], "b": [1, 0, np.nan]}, "classes"),
        ({"a": [0, 1, 1], "b": [1, 0, 1]}, "labels"),
        ({"x ≥ 2": [0, 1, 1], "x ≥ 3": [0, 0, 1]}, "grades"),
    ],
)
def test_the_target_is_told_from_the_labels(columns, target):
    assert metrics.target_of(pd.DataFrame(columns)) == target


@pytest.mark.parametrize("target", ["one label", "classes"])
def test_metrics_share_a_title_only_if_they_are_equal_and_just_one_of_them_is_suited(target):
    rng = np.random.default_rng(0)
    classes = np.eye(3, dtype=int)[rng.integers(0, 3, (2, 100))]
    Y, predicted = classes[..., :1] if target == "one label" else classes
    found = pd.Series(evaluate(Y, predicted, rng.random(Y.shape))).round(9)
    by_title = found.groupby(lambda name: metrics.metric_for(name, target).title)
    assert (by_title.nunique() == 1).all()
    assert found[list(metrics.suited_metrics(target))].is_unique


@pytest.mark.parametrize(
    ("name", "Y", "predicted", "message"),
    [
        ("f2", [[1]], [[1]], "Choose from micro_f1"),
        ("hamming", [[1, 0]], [[1]], "shape"),
        ("hamming", [1, 0], [1, 0], "a column for each label"),
        ("hamming", [[1, 2]], [[1, 0]], "true labels may hold only 0 and 1"),
        ("hamming", [[1, 0]], [[1, np.nan]], "Only a true label may be a gap"),
        ("hamming", [[1, 0]], [[0.9, 0.2]], "predictions may hold only 0 and 1"),
        ("coverage", [[1, 0]], [[0.9, np.nan]], "gaps"),
    ],
)
def test_bad_input_is_refused(name, Y, predicted, message):
    with pytest.raises(DataError, match=message):
        score(name, Y, predicted)


def test_import_is_light():
    code = "import sys, mlcore.metrics; assert not {'sklearn', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
