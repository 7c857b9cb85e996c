"""Taking the training data's values out of a model that leaves, and back from data to edit it.

A rule set knows every category, item and answer of its training data, which may be people's
addresses. A trimmed one predicts alike. It keeps every column's name, kind and place, since an
array's columns are found by position.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from mlcore.data.columns import Column, TrimmedColumn
from mlcore.data.encoding import encode_features, read_features
from mlcore.data.frames import as_pandas
from mlcore.data.items import items_of, split_items
from mlcore.data.kinds.gaps import GAP_WORDS, is_no_answer
from mlcore.data.reading.match_model import spelling_key
from mlcore.data.spelling import tidy
from mlcore.rules.codegen.python import NAN_TO_PANDAS
from mlcore.rules.codegen.sql.cells import BLANKS, BOOLEANS
from mlcore.rules.expressions import ColumnValue, Condition, children, conditions, readings
from mlcore.rules.guidance import text as guidance_text
from mlcore.rules.guidance.statements import Ban
from mlcore.rules.rule import FormulaGene, Gene, Genome
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import name_text
from mlcore.support.errors import DataError

# A model file lists this many values of a column that the rules read, so that the Predict page can
# offer them and a new one is noticed. It is enough for months or a scale, and a judgement that a
# longer list is likelier to be of people or things than of choices.
MOST_CHOICES = 12

_REMOVED_KEEP = "# A rule that was kept here is no longer in the model."

IsHeld = Callable[[Condition | ColumnValue], bool]


def trimmed(rules: RuleSet, most_choices: int = MOST_CHOICES) -> RuleSet:
    """Return rules that predict alike, without the values that they do not need.

    A column that they read keeps all its values if it has at most `most_choices`.
    """
    named = _named_values(rules)
    columns = tuple(
        _trimmed_column(column, named.get(column.name), most_choices) for column in rules.columns
    )
    is_held = _holding(replace(rules, columns=columns))
    kept = tuple(replace(rule, genome=_expressed(rule.genome, is_held)) for rule in rules)
    return replace(rules, rules=kept, columns=columns)


def trimmed_guidance(guidance: str, rules: RuleSet) -> str:
    """Reword the lines that name a value which `rules`, before trimming, has no need of.

    Learning again must not break a ban, so one on a word of an unread column widens to the column.
    Lines keep their numbers, which the model's notices cite.
    """
    is_held = _holding(trimmed(rules))
    lines = guidance.split("\n")
    for place, line in enumerate(lines):
        # RISES WITH cannot be read about a column whose answers are gone, and it names no value.
        with suppress(DataError):
            statement = guidance_text.read_guidance(line, rules)
            for keep in statement.keeps:
                if not all(map(is_held, readings(keep.rule.body))):
                    lines[place] = _REMOVED_KEEP
            widened = [_widened(ban, is_held) for ban in statement.bans]
            if widened != statement.bans:
                subjects = dict.fromkeys(guidance_text.banned_text(ban.subject) for ban in widened)
                lines[place] = f"NEVER {', '.join(subjects)}"
                if labels := widened[0].labels:
                    lines[place] += f" FOR {', '.join(map(name_text, labels))}"
    return "\n".join(lines)


def completed(columns: tuple[Column, ...], X: Any) -> tuple[Column, ...]:
    """Give trimmed columns the values that they have in `X`. One that it lacks stays as it is."""
    X = as_pandas(X)
    found = list(columns)
    for place, column in enumerate(columns):
        if isinstance(column, TrimmedColumn):
            with suppress(DataError):
                if values := _values_in(X, columns, column):
                    categories = tuple(dict.fromkeys([*column.categories, *values]))
                    found[place] = Column(column.name, column.kind, categories, column.notation)
    return tuple(found)


def _values_in(X: Any, columns: tuple[Column, ...], column: Column) -> list[str]:
    """Return a column's items or categories, or its answers in order if their order is known."""
    if column.kind == "list":
        ((_, lists),) = read_features(X, columns, [column.name])[1]
        return sorted({item for cell in lists for item in cell or ()})
    if column.kind == "category":
        ((_, cells),) = read_features(X, columns, [column.name])[1]
        return pd.Categorical(cells).categories.tolist()
    if not isinstance(X, pd.DataFrame) or column.name not in X:
        return []
    (as_learned,) = encode_features(X[[column.name]]).columns
    return list(as_learned.categories) if as_learned.kind == "ordered" else []


def _named_values(rules: RuleSet) -> dict[str, set[str]]:
    """Return the categories, items and words that the rules name, for each column they read."""
    named: dict[str, set[str]] = {}
    for rule in rules:
        for reading in readings(rule.body):
            values = named.setdefault(reading.column, set())
            if isinstance(reading, Condition) and isinstance(reading.value, str):
                values.add(reading.value)
    return named


def _trimmed_column(column: Column, named: set[str] | None, most_choices: int) -> Column:
    """`named` is None if no rule reads the column."""
    is_short = len(column.categories) <= most_choices and not isinstance(column, TrimmedColumn)
    if named is None:
        needed: Collection[str] = ()
    elif is_short or column.kind == "ordered":  # An answer outside the order would be a gap.
        return column
    elif column.kind == "list":
        needed = _needed_items(column.categories, named)
    else:
        needed = _needed_categories(column.categories, named)
    kept = tuple(value for value in column.categories if value in needed)
    if kept == column.categories:
        return column
    return TrimmedColumn(column.name, column.kind, kept, column.notation)


def _needed_categories(categories: tuple[str, ...], named: set[str]) -> set[str]:
    """Return the named categories, and those that would be taken for one of them, or for a gap.

    A file's `Red` is read as `red`, and the number 7 as `007`, unless the model knows both.
    """
    keys = {key for category in named for key in _likenesses(category)}
    return {
        category
        for category in categories
        if not keys.isdisjoint(_likenesses(category))
        or tidy(category).lower() in GAP_WORDS
        or tidy(category) in (*BLANKS, *NAN_TO_PANDAS)
    }


def _likenesses(category: str) -> Iterator[str | float]:
    """Yield what a category may be matched by: in a file, in a DataFrame and in a database."""
    yield spelling_key(category)
    yield spelling_key(tidy(category))
    with suppress(ValueError):
        yield float(category)
    yield from (number for number, words in BOOLEANS.items() if category.lower() in words)


def _needed_items(items: tuple[str, ...], named: set[str]) -> set[str]:
    """Return the named items, and those that decide whether a cell has one of them, or is a gap.

    A known item is never split, so a cell `Smith, Jo` has `Jo` only if that whole is unknown.
    """
    needed = named | {item for item in items if is_no_answer(item)}
    compound = [item for item in items if items_of(item, ()) != {item}]
    for item in compound:
        parts = items_of(item, ()) | items_of(item, named - {item})
        if not parts or parts & named:
            needed.add(item)
    # Of two items that overlap in a cell, as `a, b` and `b, c` do in `a, b, c`, the first wins.
    pieces = {item: [*map(tidy, split_items(item, ",", ()))] for item in compound}
    with_piece = defaultdict(list)
    for item in compound:
        for piece in pieces[item]:
            with_piece[piece].append(item)
    waiting = [item for item in compound if item in needed]
    while waiting:
        first = pieces[waiting.pop()]
        for item in {item for piece in first for item in with_piece[piece]} - needed:
            if _runs_into(first, pieces[item]) or _runs_into(pieces[item], first):
                needed.add(item)
                waiting.append(item)
    return needed


def _runs_into(first: list[str], second: list[str]) -> bool:
    """Whether `second` can start at one of the pieces of `first`."""
    return any(
        first[start : start + len(second)] == second[: len(first) - start]
        for start in range(len(first))
    )


def _holding(rules: RuleSet) -> IsHeld:
    """Return a test of whether a use of a column tells no more than trimmed rules do."""
    values = _named_values(rules)
    for column in rules.used_columns:
        values[column.name].update(column.categories)

    def is_held(reading: Condition | ColumnValue) -> bool:
        if isinstance(reading, Condition) and isinstance(reading.value, str):
            return reading.value in values.get(reading.column, ())
        return reading.column in values

    return is_held


def _expressed(genome: Genome, is_held: IsHeld) -> Genome:
    """Cut off the silent terminals, which name any column's values.

    What is left may still name a value that was simplified out of the rule. Then nothing is kept.
    """
    genes = tuple(map(_without_silent_terminals, genome))
    for gene in genes:
        used = [] if gene.tree is None else list(readings(gene.tree))
        for subject, value in gene.tail if isinstance(gene, Gene) else ():
            if isinstance(subject, str):
                used.append(Condition(subject, "=", value))
            else:
                used.extend(readings(subject))
        if not all(map(is_held, used)):
            return ()
    return genes


def _without_silent_terminals(gene: Gene | FormulaGene) -> Gene | FormulaGene:
    if isinstance(gene, Gene):
        n_tests = 0 if gene.tree is None else len(list(conditions(gene.tree)))
        return gene._replace(tail=gene.tail[:n_tests])
    # A formula's head holds terminals too.
    nodes: list[Any] = [] if gene.tree is None else [gene.tree]
    for node in nodes:
        nodes.extend(children(node))
    head = gene.head[: len(nodes)]
    return gene._replace(head=head, tail=gene.tail[: len(nodes) - len(head)])


def _widened(ban: Ban, is_held: IsHeld) -> Ban:
    if isinstance(ban.subject, Condition) and not is_held(ColumnValue(ban.subject.column)):
        return ban._replace(subject=ban.subject.column)
    return ban
