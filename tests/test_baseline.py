from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mlcore.metrics import METRICS, Baseline, baseline, baseline_scores, evaluate

BY_LABEL = ["micro_f1", "macro_f1", "hamming", "label_accuracy"]
OPTIMISED = [*BY_LABEL, "example_f1", "subset", "jaccard", "alpha_evaluation"]


@st.composite
def tables(draw, cells):
    """Labels and weights. The first row has no label, so that they are not classes."""
    n_rows, n_labels = draw(st.tuples(st.integers(1, 10), st.integers(1, 5)))
    Y = draw(arrays(float, (n_rows, n_labels), elements=st.sampled_from(cells), fill=st.nothing()))
    weights = draw(arrays(float, n_rows, elements=st.sampled_from([0, 0.5, 1, 7])))
    return np.vstack([np.zeros(n_labels), Y]), np.append(1, weights)


def best_of(label_sets, Y, weights, names):
    found = [evaluate(Y, np.broadcast_to(own, Y.shape), None, weights) for own in label_sets]
    return {n: (min if METRICS[n].is_loss else max)(own[n] for own in found) for n in names}


def on_training_rows(Y, weights, names, graded=False):
    rows = np.arange(len(Y))
    return Baseline(Y, rows, weights, graded).scores(rows, names)


@settings(deadline=None)
@given(tables([0, 1, np.nan]))
def test_no_label_set_beats_the_baseline(table):
    best = best_of(product((0, 1), repeat=table[0].shape[1]), *table, OPTIMISED)
    assert on_training_rows(*table, OPTIMISED) == pytest.approx(best)


@pytest.mark.parametrize(
    ("cells", "names"), [([0, 1], [*BY_LABEL, "example_f1", "subset"]), ([0, 1, np.nan], BY_LABEL)]
)
@settings(deadline=None)
@given(st.data())
def test_the_shortlist_for_many_labels_has_the_best_sets(cells, names, data):
    Y, weights = data.draw(tables(cells))
    best = best_of(product((0, 1), repeat=Y.shape[1]), Y, weights, names)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(baseline, "MOST_LABELS_FOR_ALL_SETS", 0)
        patch.setattr(baseline, "SHORTLIST_LENGTH", 1)
        patch.setattr(baseline, "BLOCK_CELLS", 20)
        assert on_training_rows(Y, weights, names) == pytest.approx(best)


def test_two_even_classes_get_a_half():
    Y, rows = np.eye(2)[np.arange(40) % 2], np.arange(40)
    scores = baseline_scores(Y, rows[:30], rows[30:])
    assert [scores[name] for name in ("micro_f1", "example_f1", "subset", "hamming")] == [0.5] * 4


def test_of_classes_the_best_single_one_is_given():
    rng = np.random.default_rng(0)
    classes = rng.integers(0, 12, 60)
    Y, weights = np.eye(12)[classes], rng.random(60) * (1 + classes)
    best = best_of(np.eye(12), Y, weights, OPTIMISED)
    assert on_training_rows(Y, weights, OPTIMISED) == pytest.approx(best)


def test_a_constant_grade_has_those_below_it():
    # The higher grade is on wherever it is known, and so would be given alone.
    Y = np.array([[0, np.nan]] * 3 + [[1, 1]] * 2)
    best = best_of([[0, 0], [1, 0], [1, 1]], Y, None, OPTIMISED)
    assert on_training_rows(Y, None, OPTIMISED, graded=True) == pytest.approx(best)
    assert on_training_rows(Y, None, ["hamming"])["hamming"] < best["hamming"]


def test_the_scored_rows_play_no_part_in_the_choice():
    Y = np.array([[1, 0, 0], [1, 0, 0], [1, 1, 0], [0, 0, 1]])
    scores = baseline_scores(Y, np.arange(3), np.array([3]))
    assert [scores[name] for name in ("subset", "micro_f1", "coverage")] == [0, 0, 2]


def test_precision_and_recall_are_those_of_the_best_f1():
    Y, rows = np.array([[1, 1, 0]] * 6 + [[1, 0, 0]] * 3 + [[1, 0, 1]]), np.arange(10)
    scores = baseline_scores(Y, rows, rows)
    assert (scores["micro_precision"], scores["micro_recall"]) == (16 / 20, 16 / 17)


def test_a_thousand_labels_get_the_set_that_rows_have_most():
    Y = np.random.default_rng(0).random((2000, 1000)) < 0.01
    Y[::100] = Y[0]
    rows = np.arange(2000)
    assert baseline_scores(Y, rows, rows)["subset"] == 20 / 2000
