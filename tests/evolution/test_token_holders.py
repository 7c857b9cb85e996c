import numpy as np

from mlcore.evolution.token_holders import Game, follow_holders
from mlcore.kernels.bitsets import pack


def rows(*numbers):
    return pack(np.isin(np.arange(12), numbers)[None])[0]


def test_tokens_go_to_the_fittest_winner_and_a_better_rule_takes_over_a_niche():
    broad, better, elsewhere, corner, shadowed = range(5)
    covers = {
        broad: rows(0, 1, 2, 3, 4, 10, 11),
        better: rows(0, 1, 2, 3),
        elsewhere: rows(4, 5, 6, 7),
        corner: rows(0),
        shadowed: rows(1, 2),
    }
    winners = [[broad], [broad, elsewhere], [better, elsewhere, shadowed], [corner, better]]
    holders = follow_holders([Game(rows(*range(10)), each) for each in winners], covers)

    assert [(h.signature, h.n_held.tolist(), h.niche, h.predecessor) for h in holders] == [
        (broad, [5, 5, 0, 0], 0, None),
        (better, [0, 0, 4, 3], 0, broad),
        (corner, [0, 0, 0, 1], 2, better),
        (elsewhere, [0, 3, 4, 0], 1, None),
    ]
    assert [holder.signature for holder in holders if holder.took_over] == [better]
