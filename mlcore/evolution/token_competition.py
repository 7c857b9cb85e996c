"""Token competition: a row rewards only the fittest rules that cover it.

Without it, a population fills up with variants of the one fittest rule. With it, a variant earns
little, since a fitter rule has taken its rows. A weaker rule about other rows keeps its fitness.

Each consequent has a game of its own. Its tokens are its positive rows. The rules take their turns
from the fittest down, and the result is each rule's *corrected* fitness. There are two games:

- `_take_tokens` is the thesis's. A token goes to the first rule that covers it, and

      corrected = fitness × tokens won / all the consequent's tokens.

- `_share_tokens` is the default. A token pays its first four rules, each less than the last, and

      corrected = fitness × the mean pay of the tokens that the rule covers.

  So a small rule that has its rows to itself keeps all its fitness, and near misses keep some. A
  rule plays only for the consequents that it is nearly best for (NEAR_BEST).

The corrected fitness decides who survives and who breeds, unless the setting `token_competition` is
off: see `Turn.standing`. A *token winner* took a token, or in the second game mostly came first
(WINNING_PAY). Under any setting, the winners are archived, and show where to search next.
"""

from typing import NamedTuple

import numpy as np

from mlcore.evolution.population import Population
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import popcount
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.heap import entry, pop, push
from mlcore.kernels.threads import Workers
from mlcore.support.arrays import Bits, Flags, Floats, Ints

# What a shared token pays its fittest rules, in turn. The runners-up are what breeding builds on.
# Chosen on the multiplexers and the parities.
PAYS = (1.0, 0.3, 0.09, 0.027)
# A rule is a token winner if its mean pay is above this, which is more than always coming second.
WINNING_PAY = 1 / 3
# A rule shares only in the consequents for which it has more than this much of its best fitness.
# Otherwise a strong rule for one label would take the tokens of every label that goes with it.
NEAR_BEST = 0.5

_N_PAID = len(PAYS)


class TokenResult(NamedTuple):
    """Both have shape (n_consequents, n_rules)."""

    corrected: Floats
    wins: Flags


def compete(
    covers: Bits, fitness: Floats, positives: Bits, workers: Workers, *, shared: bool
) -> TokenResult:
    """Play each consequent's game. Of two equally fit rules, the earlier goes first.

    `covers` has shape (n_rules, n_words), `fitness` (n_rules, n_consequents) and `positives`
    (n_consequents, n_words).
    """
    corrected = np.zeros((len(positives), len(covers)), np.float32)
    game = _share_tokens if shared else _take_tokens
    workers.run(game, covers, fitness, positives, corrected, n_rules=len(covers))
    to_win = np.float32(WINNING_PAY) * fitness.T if shared else 0
    return TokenResult(corrected, wins=corrected > to_win)


@routine
def _list_words_with_tokens(positives: Bits, words: Ints) -> int:
    """List the words that hold any token, and return how many. A rare consequent has few."""
    n_words = 0
    for w in range(len(positives)):
        if positives[w]:
            words[n_words] = w
            n_words += 1
    return n_words


@kernel
def _take_tokens(
    covers: Bits, fitness: Floats, positives: Bits, corrected: Floats, part: int, n_parts: int
) -> None:
    """Fill in `corrected`, which starts at 0."""
    queue = np.empty(len(covers), np.int64)
    # The tokens that nobody has won yet: `left[k]` is those in word `words[k]` of a set of rows.
    words = np.empty(covers.shape[1], np.uint64)
    left = np.empty(covers.shape[1], np.uint64)
    for consequent in range(part, len(positives), n_parts):
        n_tokens = bitsets.count(positives[consequent])
        n_words = _list_words_with_tokens(positives[consequent], words)
        for k in range(n_words):
            left[k] = positives[consequent, words[k]]
        n_queued = 0
        for rule in range(len(covers)):
            if fitness[rule, consequent] > 0:
                n_queued = push(queue, n_queued, entry(fitness[rule, consequent], rule))

        while n_queued and n_words:
            rule, n_queued = pop(queue, n_queued)
            n_won = 0
            for k in range(n_words):
                n_won += popcount(left[k] & covers[rule, words[k]])
            if not n_won:
                continue
            corrected[consequent, rule] = fitness[rule, consequent] * n_won / n_tokens
            # Take the tokens, and drop the words that have none left.
            n_still_listed = 0
            for k in range(n_words):
                left[n_still_listed] = left[k] & ~covers[rule, words[k]]
                words[n_still_listed] = words[k]
                n_still_listed += left[n_still_listed] != 0
            n_words = n_still_listed


@kernel
def _share_tokens(
    covers: Bits, fitness: Floats, positives: Bits, corrected: Floats, part: int, n_parts: int
) -> None:
    """Fill in `corrected`, which starts at 0."""
    queue = np.empty(len(covers), np.int64)
    words = np.empty(covers.shape[1], np.uint64)
    # `unpaid[k, rank]` is the tokens in word `words[k]` that have yet to give out PAYS[rank].
    unpaid = np.empty((covers.shape[1], _N_PAID), np.uint64)
    least_fitness = np.zeros(len(covers), np.float32)
    for rule in range(len(covers)):
        for consequent in range(len(positives)):
            least_fitness[rule] = max(least_fitness[rule], NEAR_BEST * fitness[rule, consequent])

    for consequent in range(part, len(positives), n_parts):
        tokens = positives[consequent]
        n_words = _list_words_with_tokens(tokens, words)
        for k in range(n_words):
            bitsets.fill(unpaid[k], tokens[words[k]])
        n_queued = 0
        for rule in range(len(covers)):
            if fitness[rule, consequent] > least_fitness[rule]:
                n_queued = push(queue, n_queued, entry(fitness[rule, consequent], rule))

        while n_queued:
            rule, n_queued = pop(queue, n_queued)
            n_covered, pay = 0, 0.0
            for k in range(n_words):
                to_collect = covers[rule, words[k]] & tokens[words[k]]
                n_covered += popcount(to_collect)
                # Each token gives the rule the best pay that it still has.
                for rank in range(_N_PAID):
                    paying = to_collect & unpaid[k, rank]
                    unpaid[k, rank] ^= paying
                    to_collect ^= paying
                    pay += PAYS[rank] * popcount(paying)
            corrected[consequent, rule] = fitness[rule, consequent] * pay / max(1, n_covered)


@routine
def remove_claimed(population: Population, rule: int, consequent: int, rows: Bits) -> None:
    """Take out of `rows` those that are *claimed*: a fitter token winner covers them."""
    fitness = population.fitness[:, consequent]
    for rival in range(len(fitness)):
        if population.wins[consequent, rival] and fitness[rival] > fitness[rule]:
            bitsets.subtract(rows, population.covers[rival])


@kernel
def unclaimed_rows(population: Population, rules: Ints, consequents: Ints, among: Bits) -> Bits:
    """For each rule and its consequent, return the rows `among` some that are not claimed."""
    unclaimed = np.empty((len(rules), len(among)), np.uint64)
    for i in range(len(rules)):
        bitsets.assign(unclaimed[i], among)
        remove_claimed(population, rules[i], consequents[i], unclaimed[i])
    return unclaimed
