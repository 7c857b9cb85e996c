"""Who held one consequent's tokens, generation by generation.

A token's *holder* is the fittest token winner that covers it. A new holder's *predecessor* is the
rule that held most of its tokens a generation earlier, if one did. If those were most of the
predecessor's too, the new holder has *taken over* its *niche*. Otherwise it begins a niche.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlcore.kernels.bitsets import count_rows
from mlcore.support.arrays import Bits, Ints


class Game(NamedTuple):
    """One generation's competition for one consequent."""

    tokens: Bits
    """The rows that were played for. Shape (n_words,)."""
    winners: list[int]
    """The token winners' signatures, the fittest first."""


@dataclass(kw_only=True)
class Holder:
    signature: int
    n_held: Ints
    """Its tokens in each game. Shape (n_games,)."""
    niche: int
    """Niches are numbered as they appear, so later games change no earlier number."""
    predecessor: int | None
    """By its signature."""
    took_over: bool


def winners_of(games: Iterable[Game]) -> list[int]:
    return list(dict.fromkeys(winner for game in games for winner in game.winners))


def follow_holders(games: list[Game], covers: Mapping[int, Bits]) -> list[Holder]:
    """Return each rule that ever held a token. `covers` has every winner's, by its signature.

    A new holder is put right after its predecessor, so that tokens keep their place in a stack.
    """
    holders: dict[int, Holder] = {}
    order: list[int] = []
    n_niches = 0
    held_before: dict[int, Bits] = {}
    for place, game in enumerate(games):
        held = _hand_out(game, covers)
        for signature, tokens in held.items():
            if signature not in holders:
                predecessor, took_over = _predecessor(tokens, held_before)
                if predecessor is not None and took_over:
                    niche = holders[predecessor].niche
                else:
                    niche = n_niches
                    n_niches += 1
                holders[signature] = Holder(
                    signature=signature,
                    n_held=np.zeros(len(games), np.int64),
                    niche=niche,
                    predecessor=predecessor,
                    took_over=took_over,
                )
                at = len(order) if predecessor is None else order.index(predecessor) + 1
                order.insert(at, signature)
            holders[signature].n_held[place] = count_rows(tokens)
        held_before = held
    return [holders[signature] for signature in order]


def _hand_out(game: Game, covers: Mapping[int, Bits]) -> dict[int, Bits]:
    """Return the tokens of each winner that holds any."""
    held, left = {}, game.tokens
    for signature in game.winners:
        tokens = covers[signature] & left
        if tokens.any():
            held[signature] = tokens
            left = left & ~tokens
    return held


def _predecessor(tokens: Bits, held_before: Mapping[int, Bits]) -> tuple[int | None, bool]:
    """Return a new holder's predecessor, and whether it has taken over from that."""
    for signature, earlier_tokens in held_before.items():
        n_taken = count_rows(earlier_tokens & tokens)
        if 2 * n_taken > count_rows(tokens):
            return signature, bool(2 * n_taken > count_rows(earlier_tokens))
    return None, False
