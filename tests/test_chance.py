"""Each formula of `chance`, against a value that was worked out by hand or by another library."""

import numpy as np
import pytest
from scipy import stats

from mlcore import chance


def test_entropy_is_the_rows_times_that_of_one():
    assert chance.entropy(30, 100) == pytest.approx(100 * stats.entropy([0.3, 0.7]))
    assert chance.entropy(np.array([0, 5, 0]), np.array([5, 5, 0])).tolist() == [0, 0, 0]


def test_optimism_grows_with_the_comparisons_and_with_many_common_labels():
    nats, counts = chance.condition_nats(500, 1), (np.array([100]), np.array([1000]))
    # 0.54 × ln 1000 / ln 10, and then × (1 + 2 × 0.1 × ln 2).
    assert chance.optimism(*counts, np.full(8, 0.2), nats) == pytest.approx([1.62])
    assert chance.optimism(*counts, np.full(16, 0.2), nats) == pytest.approx([1.8446], abs=1e-4)


def test_resampling_noise_is_a_share_of_the_binomial_deviation():
    noise = chance.resampling_noise(np.array([300, 200]), np.array([1000, 400]), 1)
    assert noise[0] == pytest.approx(0.18 * stats.binom.std(1000, 0.3))
    assert noise[1] == pytest.approx(chance.foreseen_resampling_noise(400, 1))


def test_a_rule_needs_ten_of_ten_thousand_rows_or_a_quarter_of_a_rare_label():
    assert chance.least_rows(10_000, np.array([500, 12]), 1).tolist() == [10, 3]


def test_a_promise_is_held_to_the_share_that_luck_leaves():
    # (79 − 0.35 × 2 × 4 − 0.42 × √(80 × 20 / 100 × 4)) / 98.
    share = chance.share_on_new_rows(np.array(79), np.array(98), 4, 2.0, chance.COVER_LUCK, 1)
    assert share == pytest.approx(72.84 / 98)


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (chance.term_margin("how long", ["how", "long"]), 6),
        (chance.term_margin("canc*", ["cancel", "cancer"]), 4),
        (chance.term_margin("cancel*", ["cancel", "cancelled"]), 0),
        (chance.entropy_to_beat_a_law(50), 66),
        (chance.entropy_to_beat_a_law(500), 521),
        (chance.least_gain_of_a_move(16), 6.5),
        (chance.evidence_by_luck(np.array(2), 1, 7.0, 1), 13),
        (chance.score_luck(np.array([1.0, 3.0]), np.array([150, 50])), 0.4 * 1.5 / 200),
        (chance.leniency(10, 100), 0),
        (chance.leniency(70, 100), 0.15),
        (chance.leniency(500, 100), 0.3),
    ],
)
def test_the_worked_values(found, expected):
    assert found == pytest.approx(expected)
