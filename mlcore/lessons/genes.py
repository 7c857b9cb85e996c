"""From genome to rule: genes that are written by hand, and read by the engine."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from mlcore.data.encoding import encode_features
from mlcore.evolution.genomes.comparisons.genome import AND, GREATER, LESS, NOT, OR, SYMBOLS
from mlcore.evolution.genomes.comparisons.kind import ComparisonGenomes
from mlcore.features.space import build_space
from mlcore.kernels.threads import Workers
from mlcore.lessons import garden
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.expressions import Condition, Expression, Not, Test
from mlcore.rules.rule import Gene
from mlcore.support.arrays import Flags, Ints

TERMINALS = [(column, cut) for column in ("sun", "water") for cut in range(1, garden.SIDE)]
"""Those that the engine finds in a garden of tiles, in its order."""
GLYPHS = tuple("≤" if symbol == "<" else symbol for symbol in SYMBOLS)
"""The head's symbols, with < as it reads in a rule."""

# Four operators of two operands each need five comparisons, and those five terminals. So whatever
# a student writes, the tree is whole.
HEAD_LENGTH = 9
ALLOWED: tuple[Sequence[int], ...] = (
    *[(AND, OR, NOT, GREATER, LESS)] * 4,
    *[(GREATER, LESS)] * 5,
    *[range(len(TERMINALS))] * 5,
)
"""What a student may write at each place. On numbers, = and ≠ would only repeat > and ≤."""

_TILES = garden.tiles()


class GeneReading(NamedTuple):
    genes: tuple[Gene, ...]
    rule: Expression
    cover: Flags
    """Which tiles meet the rule. Shape (n_tiles,)."""


class Node(NamedTuple):
    expression: Expression
    level: int
    parent: int | None
    """As a place in the head."""


def spell(head: str, tail: str) -> tuple[int, ...]:
    """Turn a head such as "NOT > ≤" and a tail such as "sun 4, water 7" into a gene's numbers."""
    numbers = [GLYPHS.index(glyph) for glyph in head.split()]
    for terminal in tail.split(","):
        column, cut = terminal.split()
        numbers.append(TERMINALS.index((column, int(cut))))
    return tuple(numbers)


EXAMPLES = {
    "Wordy": spell("AND NOT AND ≤ > > ≤ > ≤", "sun 4, sun 6, water 3, water 8, sun 2"),
    "Tiny": spell("> OR AND NOT > ≤ > ≤ >", "water 6, sun 3, sun 7, water 2, sun 5"),
    "Wide awake": spell("OR AND AND AND ≤ > ≤ > ≤", "water 3, sun 6, water 9, water 5, sun 4"),
    "Impossible": spell("AND > ≤ OR > ≤ > ≤ >", "sun 7, sun 3, water 5, water 2, sun 5"),
}


@cache
def genome_kind() -> ComparisonGenomes:
    """Its shape is that of the lesson's one gene, but it decodes and breeds any."""
    workers = Workers()
    space = build_space(encode_features(_TILES), workers)
    return ComparisonGenomes(space, n_genes=1, head_length=HEAD_LENGTH, workers=workers)


def as_genome(genes: Sequence[Sequence[int]]) -> Ints:
    """Put a switch, which is on, before each gene."""
    return np.array([(1, *gene) for gene in genes], np.int32)


def read(genomes: Sequence[Ints]) -> list[GeneReading]:
    decoder = genome_kind().decoder(genome_kind().space.vocabulary)
    decoded = list(map(decoder.decode, genomes))
    covers = CoverCache(_TILES, decoder.columns).covers([rule for rule, _ in decoded])
    return [
        GeneReading(genes=genes, rule=rule, cover=cover)
        for (rule, genes), cover in zip(decoded, covers, strict=True)
    ]


def nodes(gene: Gene) -> list[Node]:
    """List a gene's tree level by level, which is the order of its head's expressed symbols."""
    if gene.tree is None:
        return []
    queue = [Node(expression=gene.tree, level=0, parent=None)]
    for place, node in enumerate(queue):  # It grows as it is read.
        queue.extend(
            Node(expression=child, level=node.level + 1, parent=place)
            for child in _children(node.expression)
        )
    return queue


def _children(expression: Expression) -> Sequence[Expression]:
    if isinstance(expression, Test):
        return ()
    return (expression.term,) if isinstance(expression, Not) else expression.terms


def silent(gene: Gene) -> list[bool]:
    """Mark the places of the head, and then of the tail, that the tree does not reach."""
    reached = [node.expression for node in nodes(gene)]
    n_terminals = sum(isinstance(expression, Condition) for expression in reached)
    in_head = [place >= len(reached) for place in range(len(gene.head))]
    in_tail = [place >= n_terminals for place in range(len(gene.tail))]
    return in_head + in_tail


def read_gene(gene: Sequence[int]) -> GeneReading:
    return read([as_genome([gene])])[0]
