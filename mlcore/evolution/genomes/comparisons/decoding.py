"""From a genome of comparisons to an expression in the user's own names."""

from mlcore.data.columns import Level
from mlcore.evolution.genomes.common import HEAD, SWITCH, read_level_by_level
from mlcore.evolution.genomes.comparisons.genome import (
    AND,
    ARITY,
    EQUAL,
    GREATER,
    NOT,
    OR,
    SYMBOLS,
    tail_start,
)
from mlcore.features.conditions import Conditions
from mlcore.features.vocabulary import Vocabulary
from mlcore.rules.expressions import (
    And,
    ComparedValue,
    Condition,
    Expression,
    Not,
    Or,
    Term,
    Test,
    without_not,
)
from mlcore.rules.rule import Gene
from mlcore.rules.simplify import simplify
from mlcore.support.arrays import Ints


class ComparisonDecoder:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._literal_of = vocabulary.literal
        self._conditions = Conditions(vocabulary)
        self.columns = self._conditions.columns
        self._columns_by_name = {column.name: column for column in self.columns}
        self._terminals: dict[int, tuple[str | Term, ComparedValue]] = {}

    def decode(self, genome: Ints) -> tuple[Expression, tuple[Gene, ...]]:
        tail = tail_start(genome.shape[1])
        genes = tuple(
            self._gene(bool(places[SWITCH]), places[HEAD:tail], places[tail:])
            for places in genome.tolist()
        )
        joined = without_not(And(tuple(gene.tree for gene in genes if gene.tree)))
        return simplify(self._plainly(joined)), genes

    def _gene(self, is_on: bool, head: list[int], tail: list[int]) -> Gene:
        return Gene(
            head=tuple(map(SYMBOLS.__getitem__, head)),
            tail=tuple(map(self._column_and_constant, tail)),
            tree=self._tree(head, tail) if is_on else None,
        )

    def _condition(self, relation: int, terminal: int) -> Test:
        return self._conditions[self._literal_of.item(terminal, relation - EQUAL)]

    def _column_and_constant(self, terminal: int) -> tuple[str | Term, ComparedValue]:
        if terminal not in self._terminals:
            condition = self._condition(GREATER, terminal)
            self._terminals[terminal] = condition.subject, condition.value
        return self._terminals[terminal]

    def _tree(self, head: list[int], tail: list[int]) -> Expression:
        children = read_level_by_level(head, ARITY.__getitem__)
        relations = [node for node, below in enumerate(children) if not below]
        trees: dict[int, Expression] = {
            node: self._condition(head[node], terminal)
            for node, terminal in zip(relations, tail, strict=False)
        }
        for node in reversed(range(len(children))):
            terms = tuple(trees[child] for child in children[node])
            if head[node] == NOT:
                trees[node] = Not(terms[0])
            elif head[node] == AND:
                trees[node] = And(terms)
            elif head[node] == OR:
                trees[node] = Or(terms)
        return trees[0]

    def _plainly(self, expression: Expression) -> Expression:
        """Of two categories, say `= no` for `≠ yes`. In an order, say `≤ fair` for `< good`."""
        if isinstance(expression, And | Or):
            return type(expression)(tuple(map(self._plainly, expression.terms)))
        if not isinstance(expression, Condition):
            return expression
        column, value = self._columns_by_name[expression.column], expression.value
        if expression.operator == "≠" and len(column.categories) == 2:
            first, second = column.categories
            return Condition(column.name, "=", second if value == first else first)
        if expression.operator == "<" and isinstance(value, Level):
            return Condition(column.name, "≤", column.level(column.categories[value.rank - 1]))
        return expression
