"""From a genome to a formula in the user's own names. Tidying changes only the rounding."""

from collections.abc import Iterator
from decimal import Decimal
from functools import reduce
from typing import get_args

from mlcore.data.columns import Column
from mlcore.evolution.genomes.common import HEAD, SWITCH, karva
from mlcore.evolution.genomes.formulas.genome import FIRST_VARIABLE, number_of
from mlcore.kernels.bitsets import Ints
from mlcore.rules import expressions
from mlcore.rules.expressions import Condition, Expression, Formula, Operation, Reading, Term
from mlcore.rules.printing import term_text
from mlcore.rules.ruleset import FormulaGene, Genome

_SIGNS: dict[int, expressions.Sign] = dict(enumerate(get_args(expressions.Sign)[:FIRST_VARIABLE]))


class FormulaDecoder:
    def __init__(
        self, columns: tuple[Column, ...], variables: tuple[Condition | Reading, ...]
    ) -> None:
        self.columns, self._variables = columns, variables

    def decode(self, genome: Ints) -> tuple[Expression, Genome]:
        """Return a genome's tidied formula, and its genes as plain data."""
        genes = tuple(self._gene(places) for places in genome.tolist())
        trees = [gene.tree for gene in genes if gene.tree is not None]
        if not trees:
            return expressions.ALWAYS, genes
        linked = reduce(lambda left, right: Operation("+", left, right), trees)
        return _above_zero(_tidy(merge_repeats(linked))), genes

    def _gene(self, places: list[int]) -> FormulaGene:
        symbols = places[HEAD:]
        texts = tuple(_SIGNS.get(symbol) or term_text(self._terminal(symbol)) for symbol in symbols)
        tree, split = self._tree(symbols) if places[SWITCH] else None, len(symbols) // 2
        return FormulaGene(texts[:split], texts[split:], tree)

    def _tree(self, symbols: list[int]) -> Term:
        children = karva(symbols, lambda symbol: 2 * (symbol in _SIGNS))
        trees: dict[int, Term] = {}
        for node in reversed(range(len(children))):
            below, symbol = [trees[child] for child in children[node]], symbols[node]
            trees[node] = Operation(_SIGNS[symbol], *below) if below else self._terminal(symbol)
        return trees[0]

    def _terminal(self, symbol: int) -> Term:
        return number_of(symbol) if symbol < 0 else self._variables[symbol - FIRST_VARIABLE]


def merge_repeats(term: Term) -> Term:
    """Write `x + y + x` as `2 × x + y`, and leave out `x − x`."""
    if not isinstance(term, Operation):
        return term
    term = Operation(term.sign, merge_repeats(term.left), merge_repeats(term.right))
    parts = list(_summands(term, Decimal(1)))
    weights: dict[Term, Decimal] = {}
    for part, weight in parts:
        weights[part] = weights.get(part, 0) + weight
    constant = float(weights.pop(1.0, 0))
    kept: list[Term] = [Operation("×", float(own), part) for part, own in weights.items() if own]
    if len(kept) == sum(part != 1.0 for part, _ in parts):
        return term
    return _tidy(reduce(lambda left, right: Operation("+", left, right), [*kept, constant]))


def _summands(term: Term, weight: Decimal) -> Iterator[tuple[Term, Decimal]]:
    """Yield the parts of a sum with their weights, in decimals so that these stay short."""
    match term:
        case float():
            yield 1.0, weight * Decimal(repr(term))
        case Operation("+" | "−" as sign, left, right):
            yield from _summands(left, weight)
            yield from _summands(right, weight if sign == "+" else -weight)
        case Operation("×", float(factor), rest) | Operation("×", rest, float(factor)):
            yield from _summands(rest, weight * Decimal(repr(factor)))
        case _:
            yield term, weight


def _tidy(term: Term) -> Term:
    """Leave out `1 ×` and `+ 0`, and write `+ -2 × x` as `− 2 × x`."""
    if not isinstance(term, Operation):
        return term
    sign, left, right = term.sign, _tidy(term.left), _tidy(term.right)
    if (sign, left) in (("×", 1), ("+", 0)):
        return right
    if (sign, right) in (("×", 1), ("÷", 1), ("+", 0), ("−", 0)):
        return left
    if sign in "+−" and (turned := _without_minus(right)) is not None:
        return Operation("−" if sign == "+" else "+", left, turned)
    return Operation(sign, left, right)


def _without_minus(term: Term) -> Term | None:
    """Return the opposite of a term that starts with a minus."""
    match term:
        case float() if term < 0:
            return -term
        case Operation("×", float(weight), rest) if weight < 0:
            return rest if weight == -1 else Operation("×", -weight, rest)
        case Operation("+" | "−" as sign, left, right) if turned := _without_minus(left):
            return Operation("−" if sign == "+" else "+", turned, right)
    return None


def _above_zero(term: Term) -> Expression:
    """Say that a term is above 0, with its last number on the right, or as a plain condition."""
    if not any(expressions.readings(term)):
        return expressions.ALWAYS if expressions.work_out(term, {}) > 0 else expressions.NEVER
    operator: expressions.Operator = ">"
    value = 0.0
    match term:
        case Operation("+" | "−" as sign, rest, float(number)):
            term, value = rest, number if sign == "−" else -number
    if (turned := _without_minus(term)) is not None:
        term, operator, value = turned, "<", 0 - value
    if isinstance(term, Reading) and term.fill is None:
        return Condition(term.column, operator, value)
    if isinstance(term, Condition) and operator == ">" and 0 <= value < 1:
        return term
    return Formula(term, operator, value)
