import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlcore.evolution.fitness.counting import HitCounter
from mlcore.evolution.fitness.vote_test import VoteTest
from mlcore.kernels.bitsets import all_rows, pack
from mlcore.selection.selectors.rule_list.insertion import (
    Insertions,
    ListDemands,
    ListStanding,
    best_insertions,
    most_worth,
)

N_ROWS, N_CLASSES, N_PLACES, LENGTH = 70, 3, 4, 2


@given(st.integers(0, 1000), st.sampled_from([0.5, 3, 8]), st.booleans())
def test_a_rules_gain_is_that_of_its_best_place_and_class_in_the_list(seed, price, are_equal):
    """High prices try the bounds that skip a candidate, and equal weights the ties."""
    random = np.random.default_rng(seed)
    true, deciding = random.integers(N_CLASSES, size=N_ROWS), random.integers(N_PLACES, size=N_ROWS)
    classes, cover = random.integers(N_CLASSES, size=N_PLACES), random.random(N_ROWS) < 0.5
    weights = np.ones(N_CLASSES) if are_equal else random.random(N_CLASSES) + 0.5
    prices = price * (np.ones(N_CLASSES) if are_equal else random.random(N_CLASSES))
    was_right = classes[deciding] == true

    everyone, covers = all_rows(N_ROWS), pack(cover[None])
    class_rows = pack(true == np.arange(N_CLASSES)[:, None])
    counter = HitCounter.of(class_rows, np.tile(everyone, (N_CLASSES, 1)), everyone)
    standing = ListStanding(true, deciding, pack(~was_right[None])[0], classes, weights)
    known, no_copies = np.tile(everyone, (N_CLASSES, 1)), np.ones(N_ROWS, np.int64)
    test = VoteTest.of(counter, known, np.ones(N_CLASSES, bool), no_copies, n_tries=1)
    demands, best = (
        ListDemands(prices, 0.0, test._replace(condition_bar=-np.inf)),
        Insertions.empty(1),
    )
    pool = covers, np.array([LENGTH]), np.zeros((1, 0), bool), most_worth(covers, counter, weights)
    best_insertions(np.arange(1), *pool, standing, demands, best, 0, 1)

    def gain(place, new):
        is_right = np.where(cover & (deciding >= place), new == true, was_right)
        return weights[true] @ (1 * is_right - was_right) - LENGTH * prices[new]

    choices = [(place, new) for place in reversed(range(N_PLACES)) for new in range(N_CLASSES)]
    expected = max(choices, key=lambda choice: round(gain(*choice), 9))
    assert best.gains[0] == pytest.approx(max(gain(*expected), 0))
    if gain(*expected) > 0:
        found = best.places[0], best.classes[0]
        assert gain(*found) == pytest.approx(gain(*expected))
        assert found == expected or not are_equal  # Otherwise rounding may break a tie.
