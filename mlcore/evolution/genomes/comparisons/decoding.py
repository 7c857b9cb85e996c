"""From a genome to an expression in the user's own names."""

from mlcore.data.columns import SEARCHED, Level
from mlcore.evolution.genomes.common import SWITCH, karva
from mlcore.evolution.genomes.comparisons.genome import (
    AND,
    ARITY,
    EQUAL,
    GREATER,
    NOT,
    OR,
    SYMBOLS,
    head_and_tail,
)
from mlcore.features.comparisons import ABOVE, MISSING, Vocabulary
from mlcore.features.flags import own_columns
from mlcore.features.laws.columns import LawColumn
from mlcore.kernels.bitsets import Ints
from mlcore.rules.expressions import (
    FINDING,
    And,
    Condition,
    Constant,
    Expression,
    Formula,
    Not,
    Or,
    Term,
    Test,
    without_not,
)
from mlcore.rules.rounding import shortest_date, shortest_decimal
from mlcore.rules.ruleset import Gene
from mlcore.rules.simplify import simplify


class Decoder:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self.columns = vocabulary, own_columns(vocabulary.columns)
        self._named = {column.name: column for column in self.columns}
        self._conditions: dict[int, Test] = {}
        self._terminals: dict[int, tuple[str | Term, Constant]] = {}

    def decode(self, genome: Ints) -> tuple[Expression, tuple[Gene, ...]]:
        """Return a genome's simplified expression, and its genes as plain data."""
        genes = tuple(self._gene(places) for places in genome.tolist())
        linked = without_not(And(tuple(gene.tree for gene in genes if gene.tree)))
        return simplify(self._affirm(linked)), genes

    def _affirm(self, expression: Expression) -> Expression:
        """Of two categories, say `= no` rather than `≠ yes`. In an order, say `≤`, not `<`."""
        if isinstance(expression, And | Or):
            return type(expression)(tuple(map(self._affirm, expression.terms)))
        if isinstance(expression, Condition) and expression.operator == "≠":
            pair = self._named[expression.column].categories
            if len(pair) == 2:
                return Condition(expression.column, "=", pair[pair[0] == expression.value])
        if isinstance(expression, Condition) and expression.operator == "<":
            column, level = self._named[expression.column], expression.value
            if isinstance(level, Level):
                return Condition(column.name, "≤", column.level(column.categories[level.rank - 1]))
        return expression

    def _gene(self, places: list[int]) -> Gene:
        head, tail = (places[part] for part in head_and_tail(len(places)))
        return Gene(
            tuple(map(SYMBOLS.__getitem__, head)),
            tuple(map(self._terminal, tail)),
            self._tree(head, tail) if places[SWITCH] else None,
        )

    def _terminal(self, terminal: int) -> tuple[str | Term, Constant]:
        if terminal not in self._terminals:
            own = self.condition(int(self._vocabulary.literal[terminal, GREATER - EQUAL]))
            self._terminals[terminal] = own.subject, own.value
        return self._terminals[terminal]

    def _tree(self, head: list[int], tail: list[int]) -> Expression:
        children = karva(head, ARITY.__getitem__)
        relations = [node for node, below in enumerate(children) if not below]
        trees: dict[int, Expression] = {
            node: self.condition(int(self._vocabulary.literal[terminal, head[node] - EQUAL]))
            for node, terminal in zip(relations, tail, strict=False)
        }
        for node in reversed(range(len(children))):
            terms = tuple(trees[child] for child in children[node])
            if head[node] == NOT:
                trees[node] = Not(terms[0])
            elif head[node] in (AND, OR):
                trees[node] = And(terms) if head[node] == AND else Or(terms)
        return trees[0]

    def condition(self, literal: int) -> Test:
        if literal not in self._conditions:
            condition = self._comparison(literal >> 1)
            self._conditions[literal] = condition.opposite() if literal & 1 else condition
        return self._conditions[literal]

    def _comparison(self, comparison: int) -> Test:
        words = self._vocabulary
        place, test = words.column[comparison], words.test[comparison]
        column = words.columns[place]
        low, high = float(words.low[comparison]), float(words.high[comparison])
        if isinstance(column, LawColumn):
            return Formula(column.term, ">", shortest_decimal(low, high))
        if test == MISSING or (column.kind in SEARCHED and place < len(self.columns)):
            return Condition(column.name, "is missing")
        if column.kind in SEARCHED:
            return Condition(column.name, FINDING[column.kind], column.categories[0])
        if column.kind == "ordered":
            return Condition(column.name, "≥", column.level(column.categories[int(high)]))
        value: Constant
        if column.kind == "category":
            value = column.categories[int(low)]
        elif column.kind == "date":
            value = shortest_date(low, high)
        else:
            value = shortest_decimal(low, high)
        return Condition(column.name, ">" if test == ABOVE else "=", value)
