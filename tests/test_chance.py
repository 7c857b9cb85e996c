"""Each formula of `chance`, against a value that was worked out by hand or by another library."""

import numpy as np
import pytest
from scipy import stats

from mlcore import chance


def test_entropy_is_the_rows_times_that_of_one():
    assert chance.entropy(30, 100) == pytest.approx(100 * stats.entropy([0.3, 0.7]))
    assert chance.entropy(np.array([0, 5, 0]), np.array([5, 5, 0])).tolist() == [0, 0, 0]


@pytest.mark.parametrize(("hits", "direction"), [(18, 1), (20, 1), (1, -1)])
def test_evidence_is_half_of_the_g_tests_statistic_with_a_direction(hits, direction):
    table = [[hits, 20 - hits], [60 - hits, 120 + hits]]
    g_test = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood")
    assert chance.evidence(hits, 20, 60, 200) == pytest.approx(direction * g_test.statistic / 2)


def test_rows_with_the_usual_rate_have_no_evidence():
    assert (
        chance.evidence(np.array([6, 0, 60]), np.array([20, 0, 200]), 60, 200).tolist() == [0] * 3
    )


def test_the_bar_grows_with_the_tries_from_that_of_a_single_test():
    assert chance.bar(1) == pytest.approx(stats.chi2.isf(0.05, 1) / 2, abs=0.001)
    assert chance.bar(1000) == pytest.approx(6.908, abs=0.001)


def test_the_best_of_many_useless_tries_seldom_passes_their_bar():
    hits = np.random.default_rng(0).hypergeometric(300, 700, 100, (2000, 500))
    best = chance.evidence(hits, 100, 300, 1000).max(axis=1)
    assert 0.03 < np.mean(best > chance.bar(500)) < 0.15


def test_a_finding_among_many_needs_less_than_one_that_stands_alone():
    assert chance.margin(100, np.array([1, 100])) == pytest.approx([5.605, 1], abs=0.001)


def test_luck_is_a_share_of_the_bars_standard_deviations():
    # A bar of 8 nats lies 4 standard deviations out, and these are 5.
    assert chance.luck(25, 8) == pytest.approx(0.3 * 4 * 5)
    assert chance.variance_of_hits(299, 998) == pytest.approx(stats.binom.var(1000, 0.3))


def test_the_luck_of_a_choice_is_whole_at_the_bars_and_falls_with_the_evidence():
    # The best of e⁸ lies 4 standard deviations high, which here is 12. Both bars come to 10.
    luck = chance.luck_of_choice(9, np.exp(8), 2, np.array([-5, 10, 40]))
    assert luck == pytest.approx([12, 12, 3])
