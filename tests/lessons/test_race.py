"""The race's claims, read from the frames of its film, for each garden and seed on offer."""

import numpy as np
import pytest

from mlcore.lessons import garden, race
from tests.lessons.pictures import each_seed, painted, picture, words

RUNNERS = ("greedy", "evolution")


def beds(layout):
    """Return each bed's tiles. Shape (n_beds, n_tiles)."""
    return np.array([bed.holds(garden.tiles(race.ACROSS)) for bed in race.GARDENS[layout]])


def is_exact(frame, runner, layout):
    found, false_alarms = painted(frame[runner], race.ACROSS)
    return (found == beds(layout).any(axis=0)).all() and not false_alarms.any()


@each_seed
@pytest.mark.parametrize("layout", race.GARDENS)
def test_it_opens_on_empty_maps_and_its_figures_are_those_of_the_paint(layout, seed):
    film, truth = picture("race", layout=layout, luck=seed), beds(layout).any(axis=0)
    assert film.prompt
    for runner in RUNNERS:
        assert not np.any(painted(film.frames[0][runner], race.ACROSS))
        found, false_alarms = painted(film.frames[-1][runner], race.ACROSS)
        assert not (found & ~truth).any()
        assert not (false_alarms & truth).any()
        score = f"{((found | false_alarms) == truth).mean():.0%}"
        assert f"Right{score}" in words(film.frames[-1][f"{runner}-figures"])
        assert f"on {score}" in film.verdict


@each_seed
def test_greedy_search_finds_one_bed_in_four_rounds(seed):
    film = picture("race", layout="bed", luck=seed)
    assert [is_exact(frame, "greedy", "bed") for frame in film.frames[3:5]] == [False, True]
    assert race.greedy("bed", seed)[-1].is_meaningful[:4] == [True] * 4
    assert all(is_exact(film.frames[-1], runner, "bed") for runner in RUNNERS)
    assert words(film.verdict).startswith("A draw.")


@each_seed
def test_on_the_chessboard_greedy_search_is_like_a_coin(seed):
    last, truth = (
        picture("race", layout="chessboard", luck=seed).frames[-1],
        beds("chessboard").any(axis=0),
    )
    found, false_alarms = painted(last["greedy"], race.ACROSS)
    assert 0.4 < ((found | false_alarms) == truth).mean() < 0.6
    assert not any(found[bed].all() for bed in beds("chessboard"))
    assert np.mean(race.greedy("chessboard", seed)[-1].is_meaningful) < 0.5


@each_seed
def test_evolution_finds_the_chessboard_bit_by_bit(seed):
    film = picture("race", layout="chessboard", luck=seed)
    found, _ = painted(film.frames[1]["evolution"], race.ACROSS)
    assert sum(found[bed].all() for bed in beds("chessboard")) <= 2
    assert is_exact(film.frames[-1], "evolution", "chessboard")
    assert all(race.evolution("chessboard", seed)[-1].is_meaningful)
    assert words(film.verdict).startswith("Evolution wins.")


def test_any_strip_of_the_chessboard_is_half_flowers():
    flowers = beds("chessboard").any(axis=0).reshape(race.ACROSS, race.ACROSS)
    assert {*flowers.mean(axis=0), *flowers.mean(axis=1)} == {0.5}
