"""From a formula's genome to an expression in the user's own names."""

from typing import get_args

from mlcore.data.columns import Column
from mlcore.evolution.genomes.common import HEAD, SWITCH, read_level_by_level
from mlcore.evolution.genomes.formulas.genome import FIRST_VARIABLE
from mlcore.evolution.genomes.formulas.numbers import number_of
from mlcore.evolution.genomes.formulas.tidying import sum_is_above_zero
from mlcore.rules.expressions import (
    ALWAYS,
    ColumnValue,
    Condition,
    Expression,
    Operation,
    Sign,
    Term,
)
from mlcore.rules.rule import FormulaGene, Genome
from mlcore.rules.text.printing import term_text
from mlcore.support.arrays import Ints

_SIGNS: dict[int, Sign] = dict(enumerate(get_args(Sign)[:FIRST_VARIABLE]))


class FormulaDecoder:
    def __init__(
        self, columns: tuple[Column, ...], variables: tuple[Condition | ColumnValue, ...]
    ) -> None:
        self.columns = columns
        self._variables = variables

    def decode(self, genome: Ints) -> tuple[Expression, Genome]:
        genes = tuple(self._gene(bool(places[SWITCH]), places[HEAD:]) for places in genome.tolist())
        terms = [gene.tree for gene in genes if gene.tree is not None]
        return sum_is_above_zero(terms) if terms else ALWAYS, genes

    def _gene(self, is_on: bool, symbols: list[int]) -> FormulaGene:
        texts = tuple(_SIGNS.get(symbol) or term_text(self._terminal(symbol)) for symbol in symbols)
        head_length = len(symbols) // 2
        tree = self._tree(symbols) if is_on else None
        return FormulaGene(head=texts[:head_length], tail=texts[head_length:], tree=tree)

    def _tree(self, symbols: list[int]) -> Term:
        children = read_level_by_level(symbols, lambda symbol: 2 if symbol in _SIGNS else 0)
        trees: dict[int, Term] = {}
        for node in reversed(range(len(children))):
            symbol = symbols[node]
            if symbol in _SIGNS:
                left, right = children[node]
                trees[node] = Operation(_SIGNS[symbol], trees[left], trees[right])
            else:
                trees[node] = self._terminal(symbol)
        return trees[0]

    def _terminal(self, symbol: int) -> Term:
        return number_of(symbol) if symbol < 0 else self._variables[symbol - FIRST_VARIABLE]
