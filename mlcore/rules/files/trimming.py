"""Taking the training data's values out of a model that is handed to others.

A rule set knows every category, item and answer of its training data, which may be people's
addresses. A trimmed one predicts alike. It keeps every column's name, kind and place, since an
array's columns are found by position.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

from mlcore.data.columns import Column, TrimmedColumn
from mlcore.rules.expressions import (
    ColumnReading,
    Condition,
    breadth_first,
    conditions,
    named_values,
    readings,
)
from mlcore.rules.files.needed_values import needed_categories, needed_items
from mlcore.rules.rule import FormulaGene, Gene, Genome
from mlcore.rules.ruleset import RuleSet

# A model file lists this many values of a column that the rules read, so that the Predict page can
# offer them and a new one is noticed. It is enough for months or a scale, and a judgement that a
# longer list is likelier to be of people or things than of choices.
MOST_CHOICES = 12


class DisclosedValues:
    """What some rules, with their trimmed columns, tell of the training data."""

    def __init__(self, rules: RuleSet) -> None:
        self._values_of = {
            name: set(named_values(uses)) for name, uses in rules.readings_by_column.items()
        }
        for column in rules.used_columns:
            self._values_of[column.name].update(column.categories)

    def include(self, reading: ColumnReading) -> bool:
        """Whether a use of a column would tell no more."""
        values = self._values_of.get(reading.column)
        return values is not None and values.issuperset(named_values([reading]))


def trimmed(rules: RuleSet, most_choices: int = MOST_CHOICES) -> RuleSet:
    """Return rules that predict alike, without the values that they do not need.

    A column that they read keeps all its values if it has at most `most_choices`.
    """
    columns = tuple(
        _trimmed_column(column, rules.readings_by_column.get(column.name, []), most_choices)
        for column in rules.columns
    )
    disclosed = DisclosedValues(replace(rules, columns=columns))
    kept = tuple(replace(rule, genome=_trimmed_genome(rule.genome, disclosed)) for rule in rules)
    return replace(rules, rules=kept, columns=columns)


def _trimmed_column(column: Column, uses: list[ColumnReading], most_choices: int) -> Column:
    is_short = len(column.categories) <= most_choices and not isinstance(column, TrimmedColumn)
    needed: Collection[str]
    if not uses:
        needed = ()
    elif is_short or column.kind == "ordered":  # An answer outside the order would be a gap.
        return column
    elif column.kind == "list":
        needed = needed_items(column.categories, set(named_values(uses)))
    else:
        needed = needed_categories(column.categories, set(named_values(uses)))
    kept = tuple(value for value in column.categories if value in needed)
    if kept == column.categories:
        return column
    return TrimmedColumn(column.name, column.kind, kept, column.notation)


def _trimmed_genome(genome: Genome, disclosed: DisclosedValues) -> Genome:
    """Cut off the silent terminals, which name any column's values.

    What is left may still name a value that was simplified out of the rule. Then nothing is kept.
    """
    genes = tuple(map(_without_silent_terminals, genome))
    uses = (reading for gene in genes for reading in _readings_of_gene(gene))
    return genes if all(map(disclosed.include, uses)) else ()


def _readings_of_gene(gene: Gene | FormulaGene) -> Iterator[ColumnReading]:
    if gene.tree is not None:
        yield from readings(gene.tree)
    if isinstance(gene, Gene):
        for subject, value in gene.tail:
            if isinstance(subject, str):
                yield Condition(subject, "=", value)
            else:
                yield from readings(subject)


def _without_silent_terminals(gene: Gene | FormulaGene) -> Gene | FormulaGene:
    if isinstance(gene, Gene):
        n_tests = 0 if gene.tree is None else len(list(conditions(gene.tree)))
        return gene._replace(tail=gene.tail[:n_tests])
    # A formula's head holds terminals too.
    n_symbols = 0 if gene.tree is None else len(breadth_first(gene.tree))
    head = gene.head[:n_symbols]
    return gene._replace(head=head, tail=gene.tail[: n_symbols - len(head)])
