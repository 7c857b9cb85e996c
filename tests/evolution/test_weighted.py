"""Weighted voting: its gradients against plain arithmetic, and what its selection promises."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import synthetic
from mlcore import GCClassifier, make_learner
from mlcore.evolution.fitness.aim import MOST_TABLED_LABELS
from mlcore.evolution.fitness.boosting import boost
from mlcore.evolution.fitness.gradients import Gradients, refresh
from mlcore.evolution.fitness.scoring import score_covers
from mlcore.evolution.settings import Settings
from mlcore.kernels.bitsets import pack
from mlcore.kernels.threads import Workers
from mlcore.metrics import score

FREE = np.zeros((4, 0), bool)


def gradients_of(truth, odds):
    known = pack(np.ones(truth.shape, bool))
    own = Gradients.of(pack(truth), known, odds.astype(np.float32), 10.0, Settings())
    refresh(own, Workers())
    return own


def naive_gains(truth, odds, cover):
    chances = odds / (1 + odds)
    curvatures = chances * (1 - chances)
    slopes = (truth - chances)[:, cover].sum(axis=1)
    penalties = 0.1 + 10 * curvatures.mean(axis=1)
    return slopes, slopes**2 / (curvatures[:, cover].sum(axis=1) + penalties)


def fitness_of(cover, gradients):
    return score_covers(pack(cover[None]), np.ones(1, np.int64), gradients, Workers())[0]


@pytest.mark.parametrize("share", [0.2, 0.8, 1])
def test_fitness_is_the_newton_gain_of_the_best_three_labels(share):
    random = np.random.default_rng(0)
    truth, odds = random.random((5, 100)) < 0.4, random.lognormal(size=(5, 100))
    slopes, gains = naive_gains(truth, odds, cover := random.random(100) < share)
    best, expected = np.argsort(-gains)[:3], np.zeros(10)
    expected[2 * best + (slopes[best] < 0)] = gains[best].sum()
    assert fitness_of(cover, gradients_of(truth, odds)) == pytest.approx(expected, rel=1e-3)


@given(st.integers(0, 2**31), st.sampled_from([0.05, 0.3, 0.6]))
def test_a_rare_label_that_a_cover_speaks_for_is_found_with_its_exact_gain(seed, share):
    random, n_labels = np.random.default_rng(seed), 3 * MOST_TABLED_LABELS
    rates = np.where(np.arange(n_labels) < MOST_TABLED_LABELS, 0.2, 0.02)[:, None]
    truth, cover = random.random((n_labels, 2000)) < rates, random.random(2000) < share
    truth[-1] = cover & (random.random(2000) < 0.04 / share)
    rates = truth.mean(axis=1, keepdims=True)
    odds = rates / (1 - rates) * random.lognormal(0, 0.2, truth.shape)
    gradients, (_, gains) = gradients_of(truth, odds), naive_gains(truth, odds, cover)
    assert gradients.place_in_table[-1] < 0
    fitness = fitness_of(cover, gradients)
    voted = np.flatnonzero(fitness) // 2
    assert voted[-1] == n_labels - 1
    assert fitness.max() == pytest.approx(gains[voted].sum(), rel=1e-3)


def test_boosting_keeps_the_sums_of_gradients_and_fits_the_labels_rates():
    random = np.random.default_rng(0)
    truth = random.random((3, 203)) < [[0.05], [0.4], [0.9]]
    own = gradients_of(truth, np.ones(truth.shape))
    covers = pack(random.random((4, 203)) < [[0.1], [0.4], [0.6], [0.9]])
    for n_steps in (0, 4, 4, 4):
        stepped = boost(covers, np.ones(4, np.int64), FREE, np.ones(4, "f4"), own, n_steps, 0.4)
        assert len(stepped) == n_steps
        residuals = truth - own.odds / (1 + own.odds)
        assert pytest.approx(residuals, abs=1e-5) == own.table[:, 2 * own.place_in_table].T
        assert own.total_residuals == pytest.approx(residuals.sum(axis=1), abs=1e-3)
    # From odds of 1, they began at up to 90.
    assert own.total_residuals == pytest.approx(0, abs=0.1)


def held_out(learner, X, Y, n_training):
    learner.set_params(random_state=0).fit(X[:n_training], Y[:n_training])
    return score("micro_f1", Y[n_training:], learner.predict(X[n_training:]))


def test_noise_gets_no_rules_and_scores_as_the_constant_baseline():
    random = np.random.default_rng(0)
    X, Y = random.normal(size=(1500, 20)), random.random((1500, 5)) < [0.6, 0.4, 0.2, 0.1, 0.05]
    model = GCClassifier(voting="weighted")
    assert held_out(model, X, Y, 500) == held_out(make_learner("constant"), X, Y, 500)
    assert model.rules_.n_conditions == 0


@pytest.mark.parametrize(
    ("data", "n_training"), [(synthetic.mixed(8000), 2000), (synthetic.make(6000, 200, 100), 3000)]
)
def test_a_few_sure_rules_are_learned_as_well_and_as_briefly_as_under_any(data, n_training):
    plain, weighted = GCClassifier(), GCClassifier(voting="weighted")
    assert held_out(weighted, *data, n_training) > held_out(plain, *data, n_training) - 0.01
    assert weighted.rules_.n_conditions < 1.5 * plain.rules_.n_conditions
