"""Simulated sweeps, in which it is known whether any value is really better."""

import numpy as np
import pytest

from mlcore.evaluation.tuning.gaps import N_BUNDLES, bundles_of, gap_of

N_ROWS, N_VALUES, N_SWEEPS = 400, 6, 200


def share_with_a_finding(true_gain, n_seeds, *, by_date=False, seed_luck=0.01, group_size=1):
    """Return how often some value is beyond chance. Only the first has the true gain.

    A value is lucky on some groups of rows under every seed, and has luck with each seed too.
    """
    random = np.random.default_rng(0)
    groups = np.arange(N_ROWS) // group_size
    # Shape (n_rows, n_bundles).
    is_kept = bundles_of(groups, N_ROWS)[:, np.newaxis] != np.arange(N_BUNDLES)
    n_found = 0
    for _ in range(N_SWEEPS):
        is_scored = random.random((1 if by_date else n_seeds, N_ROWS)) < 0.25
        is_scored = np.broadcast_to(is_scored, (n_seeds, N_ROWS)).astype(float)
        # Shape (n_values, n_seeds, n_rows). The last value is the current one.
        scores = random.normal(0, 0.1, (N_VALUES + 1, 1, N_ROWS))[..., groups]
        scores = scores + random.normal(0, seed_luck, (N_VALUES + 1, n_seeds, 1))
        scores[0] += true_gain
        gains = (scores[:-1] - scores[-1]) * is_scored
        means = gains.sum(axis=2) / is_scored.sum(axis=1)
        means_without = (gains @ is_kept) / (is_scored @ is_kept)
        gaps = [gap_of(*pair, N_VALUES) for pair in zip(means, means_without, strict=True)]
        n_found += any(gap.is_beyond_chance for gap in gaps)
    return n_found / N_SWEEPS


@pytest.mark.parametrize(
    ("n_seeds", "options"),
    [
        (5, {}),
        (3, {"seed_luck": 0.05}),
        (20, {"seed_luck": 0.001}),
        (5, {"seed_luck": 0.001, "by_date": True}),
        (5, {"group_size": 10}),
    ],
)
def test_a_flat_sweep_rarely_finds_anything(n_seeds, options):
    # One in twenty is promised, and so few sweeps may be two standard errors over that.
    assert share_with_a_finding(0, n_seeds, **options) <= 0.08


def test_a_real_gain_is_found():
    # One seed's gain has a standard deviation of 0.02.
    assert share_with_a_finding(0.08, n_seeds=5) > 0.9


def test_equal_scores_are_no_gap_and_two_seeds_tell_nothing():
    assert gap_of(np.zeros(3), np.zeros((3, N_BUNDLES)), 1) == (0, 0)
    assert np.isnan(gap_of(np.array([0.5, 0.51]), np.full((2, N_BUNDLES), 0.5), 1).margin)


def test_a_seed_that_is_scored_on_one_group_is_left_out_with_it():
    gains = np.array([0.30, 0.31, 0.29, 0.30, 0.32])
    gains_without = np.repeat(gains[:, np.newaxis], N_BUNDLES, axis=1)
    gains_without[range(5), range(5)] = np.nan
    assert gap_of(gains, gains_without, 1).is_beyond_chance
    gains_without[:, 0] = np.nan  # If all seeds had the same group, it alone may be the reason.
    assert np.isnan(gap_of(gains, gains_without, 1).margin)
