"""The claims of "Could it be chance?", for each seed on offer."""

import numpy as np
import pytest

from mlcore import GCClassifier, chance
from mlcore.lessons import garden, shuffling
from mlcore.rules.expressions import conditions
from mlcore.selection.refiners.unlearnable import BY_CHANCE
from mlcore.selection.selectors.kinds import select_rules
from tests.lessons.pictures import each_seed, picture, words


@each_seed
def test_on_shuffled_flowers_convincing_rules_evolve_and_are_dropped(seed):
    experiment, film = shuffling.experiment(True, seed), picture("chance", luck=seed)
    assert experiment.grows.sum() == shuffling.experiment(False, seed).grows.sum()
    first, last = experiment.by_generation[0], experiment.by_generation[-1]
    assert last[0].evidence > first[0].evidence
    assert last[0].precision > 2 * experiment.grows.mean()
    for finding in last:
        assert finding.new_precision == pytest.approx(experiment.new_share, abs=0.1)
        assert finding.evidence > chance.ONE_TRY  # Named beforehand, it would pass.
    assert not any("above its bar" in frame["findings"] for frame in film.frames)
    assert experiment.model.labels_without_rules == {BY_CHANCE: [garden.SUNFLOWER]}
    assert film.prompt
    assert words(film.verdict).startswith("It could be chance, so the learner keeps no rule.")


@each_seed
def test_the_real_bed_clears_the_bar_and_holds_on_new_plots(seed):
    experiment, film = (
        shuffling.experiment(False, seed),
        picture("chance", flowers="real", luck=seed),
    )
    best = experiment.by_generation[-1][0]
    assert best.evidence > 2 * best.bar
    assert best.new_precision > 2 * experiment.new_share
    assert film.frames[-1]["findings"].count("above its bar") == len(experiment.model) == 1
    tiles = garden.tiles()
    assert (experiment.model.predict(tiles)[:, 0] == shuffling.BED.holds(tiles)).all()
    assert words(film.verdict).startswith("Beyond chance.")


@each_seed
@pytest.mark.parametrize("is_shuffled", [True, False])
def test_a_rules_counts_are_those_of_the_dots_in_its_rectangle(is_shuffled, seed):
    experiment = shuffling.experiment(is_shuffled, seed)
    for finding in (finding for findings in experiment.by_generation for finding in findings):
        (box,) = garden.boxes(finding.body)
        inside = experiment.grows[box.holds(experiment.X)]
        assert (finding.n_hits, finding.n_plots) == (inside.sum(), len(inside))


def test_the_bar_is_the_one_that_the_selection_uses():
    experiment, bars = shuffling.experiment(True, 1), []

    def spy(pool, task):
        bars.append(task.vote_test.condition_bar)
        return select_rules(pool, task)

    GCClassifier(laws=False).start(experiment.X, np.c_[experiment.grows]).path(selector=spy)
    for finding in experiment.by_generation[-1]:
        assert finding.bar == pytest.approx(bars[0] * len(list(conditions(finding.body))) + 1)
