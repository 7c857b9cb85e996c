import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from mlcore import metrics
from mlcore.data.dataset import Dataset, Reading
from mlcore.data.splits import Split
from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.performance import resampled_scores
from mlcore.evaluation.performance.row_counts import RowCounts
from mlcore.metrics.uncertainty import ScoredRows, ratio
from tests.rules.toy import ANY


def test_independent_rows_get_wilsons_interval():
    hits = np.arange(40) < 13
    share = ScoredRows(np.ones(40)).share(hits, np.ones(40))
    wilson = binomtest(13, 40).proportion_ci(method="wilson")
    assert share.estimate == pytest.approx((13 / 40, *wilson))
    assert np.isnan(ScoredRows(np.ones(40)).share(hits * 0, hits * 0).estimate).all()


def test_weights_count_by_kish_over_just_the_rows_that_are_tried():
    scored = ScoredRows(np.array([1.0, 1, 4, 100]))
    share = scored.share(np.array([1, 0, 1, 0]), np.array([1, 1, 1, 0]))
    assert share == pytest.approx((5, 6, 6**2 / 18))


def test_copies_are_no_more_evidence_than_their_originals():
    hits = np.arange(40) < 13
    once = ScoredRows(np.ones(40)).share(hits, np.ones(40))
    copied = ScoredRows(np.ones(200), np.arange(200) // 5).share(hits.repeat(5), np.ones(200))
    assert copied.estimate == pytest.approx(once.estimate)


@pytest.mark.parametrize(
    ("n_groups", "rows_each", "likeness", "weight_spread"),
    [
        (300, 1, 0.5, 1.2),
        (40, 20, 0.5, 0),
        (40, 20, 0.5, 1.2),
        (200, 4, 0.9, 0),
        (200, 10, 0.01, 0),
    ],
)
def test_intervals_cover_the_truth_under_weights_and_groups(
    n_groups, rows_each, likeness, weight_spread
):
    random, truth, covered = np.random.default_rng(0), 0.7, []
    for _ in range(300):
        groups = np.arange(n_groups).repeat(random.geometric(1 / rows_each, n_groups))
        strength = 1 / likeness - 1
        rates = random.beta(truth * strength, (1 - truth) * strength, n_groups)
        hits, tries = random.random(len(groups)) < rates[groups], np.ones(len(groups))
        scored = ScoredRows(random.lognormal(0, weight_spread, len(groups)), groups)
        resampled = ratio(*scored.resampled_totals(np.column_stack([hits, tries])).T)
        estimates = scored.share(hits, tries).estimate, scored.estimate(resampled)
        covered.append([low <= truth <= high for _, low, high in estimates])
    assert np.mean(covered, axis=0) == pytest.approx([0.955, 0.955], abs=0.04)


def test_one_group_gives_no_resampled_interval():
    scored = ScoredRows(np.ones(9), np.zeros(9, int))
    value, low, high = scored.estimate(scored.resampled_totals(np.ones((9, 1)))[:, 0])
    assert value == 9
    assert np.isnan([low, high]).all()


@pytest.mark.parametrize("name", OBJECTIVES)
def test_each_objective_is_resampled_around_its_own_score(name):
    random, n_rows = np.random.default_rng(1), 900
    X = pd.DataFrame({"x": random.uniform(0, 5, n_rows), "c": random.choice(["p", "q"], n_rows)})
    Y = pd.DataFrame({"a": X.x > 2, "b": X.c == "q"}) ^ (random.random((n_rows, 2)) < 0.2)
    Y = Y.astype(float).mask(random.random(Y.shape) < 0.2)
    weights = random.integers(0, 4, n_rows).astype(float)
    reading = Reading("", None, None, [], None, {}, {}, weight="w")
    data = Dataset("", X, Y, aside=pd.DataFrame({"w": weights}), reading=reading)
    tried = Inspection(ANY, data, Split(np.arange(0), np.arange(n_rows)))
    scores = resampled_scores.objective(name, tried, "test", tried.predicted)
    value, low, high = tried.scored("test").estimate(scores)
    assert value == pytest.approx(metrics.score(name, Y, tried.predicted, weights))
    assert value - 0.06 < low < value - 0.01
    assert value + 0.01 < high < value + 0.06


@pytest.mark.parametrize("decimals", [1, 9])
def test_auc_and_lift_agree_with_scikit_learn_and_by_hand(decimals):
    random, n_rows = np.random.default_rng(2), 5000
    probabilities = random.random(n_rows).round(decimals)
    truth, weights = random.random(n_rows) < probabilities / 2, random.uniform(1, 3, n_rows)
    flagged = probabilities > 0.7
    known = np.ones((n_rows, 1), bool)
    counts = RowCounts.of(ScoredRows(weights), truth[:, None], flagged[:, None], known)
    expected = roc_auc_score(truth, probabilities, sample_weight=weights)
    assert resampled_scores.auc(counts, probabilities)[0] == pytest.approx(expected, abs=1e-4)
    lift = np.average(truth[flagged], weights=weights[flagged]) / np.average(truth, weights=weights)
    assert resampled_scores.lift(counts)[0] == pytest.approx(lift)
