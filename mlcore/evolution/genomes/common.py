"""What all genomes share.

A genome is an array of shape (n_genes, gene_length). A gene starts with its SWITCH, which is 0 if
it is off. Then come its HEAD, which may hold functions, and its tail, which holds only terminals.
It is read into a tree level by level. Symbols that the tree does not reach are *silent*: they are
inherited and mutated, but not *expressed*. A genome with no gene on is always true.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from mlcore.evolution.settings import Settings
from mlcore.kernels.compiling import routine
from mlcore.support.arrays import Bits, Flags, Ints

Symbol = TypeVar("Symbol")

SWITCH, HEAD = 0, 1


class Rates(NamedTuple):
    """The chance of each operator. The settings explain them."""

    crossover: float
    gene_crossover: float
    mutation: float
    constant_mutation: float
    is_transposition: float
    ris_transposition: float

    @staticmethod
    def of(settings: Settings) -> "Rates":
        return Rates._make(getattr(settings, f"{name}_rate") for name in Rates._fields)


# The operators, by their places in `Rates`.
CROSSOVER, GENE_CROSSOVER, MUTATION, CONSTANT_MUTATION, IS_TRANSPOSITION, RIS_TRANSPOSITION = range(
    6
)


class SearchPlan(NamedTuple):
    """Some local searches, one around each of some genomes."""

    aims: Ints
    """The consequent that each is after. Shape (n_searches,)."""
    in_play: Bits
    """The rows that count for each. Shape (n_searches, n_words)."""
    tries: int
    """How many times each looks for a better condition."""
    chance_of_adding: float
    """That the first try adds a condition, and does not change one."""
    is_random_start: bool
    """Whether the genomes are random ones, with nothing in them worth keeping."""
    width: int
    """How many neighbouring features one try looks at."""
    group_of_literal: Ints
    """As in `guidance/forbidden.py`. Shape (n_literals,)."""
    forbidden_groups: Flags
    """Shape (n_searches, n_groups)."""
    longest: int
    """The most conditions that a rule may have."""


def read_level_by_level(symbols: Sequence[Symbol], arity: Callable[[Symbol], int]) -> list[range]:
    """Return the places of each expressed symbol's children. GEP calls this Karva notation."""
    children: list[range] = []
    n_nodes = 1
    while len(children) < n_nodes:
        symbol = symbols[len(children)]
        children.append(range(n_nodes, n_nodes + arity(symbol)))
        n_nodes += arity(symbol)
    return children


@routine
def note_change(child: int, operator: int, signature: int, signatures: Ints, changes: Ints) -> None:
    """Set an operator's bit in a child's `changes`, if its signature is no longer what it was."""
    if signature != signatures[child]:
        changes[child] |= 1 << operator
        signatures[child] = signature


@routine
def swap(first: Ints, second: Ints, start: int, stop: int) -> None:
    for place in range(start, stop):
        first[place], second[place] = second[place], first[place]
