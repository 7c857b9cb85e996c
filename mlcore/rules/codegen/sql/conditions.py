"""The IF part of a rule, as a test of a row of the table `t`."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from mlcore.data.columns import SEARCHED, Column
from mlcore.rules import expressions
from mlcore.rules.codegen.sql.dialects.database import Database

_SIGNS = {
    "≥": ">=",
    "≤": "<=",
    "≠": "<>",
    "is missing": "IS NULL",
    "is known": "IS NOT NULL",
    "−": "-",
    "×": "*",
}
"""Those that SQL spells in another way than the rules do."""


def flag(test: str) -> str:
    """Return 1 where a test holds, and 0 where it is false or NULL."""
    return f"CASE WHEN {test} THEN 1 ELSE 0 END"


class ConditionWriter:
    """Writes tests of a table `t` whose columns hold what `read_cell` gives."""

    def __init__(self, columns: Sequence[Column], database: Database) -> None:
        self._columns = {column.name: column for column in columns}
        self._database = database
        # An answer that its order lacks is a gap without being NULL, so NOT would hold of it.
        self._keeps_not = all(column.kind != "ordered" for column in columns)

    def body(self, body: expressions.Expression) -> str:
        return self._test(body if self._keeps_not else expressions.without_not(body))

    def _test(self, expression: expressions.Expression, nested: bool = False) -> str:
        if isinstance(expression, expressions.Condition):
            return self._comparison(expression)
        if isinstance(expression, expressions.Formula):
            sign = _SIGNS.get(expression.operator, expression.operator)
            value = self._database.nan_as_gap(self._term(expression.term))
            return f"{value} {sign} {self._term(expression.value)}"
        if isinstance(expression, expressions.Not):
            return f"NOT ({self._test(expression.term)})"
        terms = [self._test(term, nested=True) for term in expression.terms]
        if isinstance(expression, expressions.And):
            text = " AND ".join(terms) or "1 = 1"
        else:
            text = " OR ".join(terms) or "1 = 0"
        return f"({text})" if nested else text

    def _term(self, term: expressions.Term) -> str:
        """Write arithmetic in doubles: whole numbers and decimals would round in other ways."""
        database = self._database
        if isinstance(term, expressions.Operation):
            left, right = self._term(term.left), self._term(term.right)
            quotient = f"{left} / NULLIF({right}, 0)"
            if term.sign == "÷":
                return f"COALESCE({database.nan_as_gap(quotient)}, 0)"
            if term.sign == "per":
                return f"({quotient})"
            return f"({left} {_SIGNS.get(term.sign, term.sign)} {right})"
        if isinstance(term, expressions.ColumnValue):
            cell = database.double(f"t.{database.cell_name(term.column)}")
            return cell if term.fill is None else f"COALESCE({cell}, {self._term(term.fill)})"
        if isinstance(term, expressions.Condition):
            return database.double(flag(self._comparison(term)))
        return database.double(database.constant(term))

    def _comparison(self, condition: expressions.Condition) -> str:
        database, value = self._database, condition.value
        column = self._columns[condition.column]
        # Without its table, SQLite would take the name of a column that is not there for text.
        cell = f"t.{database.cell_name(column.name)}"
        sign = _SIGNS.get(condition.operator, condition.operator)
        if column.kind == "ordered":
            return self._among_answers(cell, condition, column.categories)
        if column.kind in SEARCHED:
            return self._search(cell, condition, is_text=column.kind == "text")
        if value is None:
            return f"{cell} {sign}"
        if isinstance(value, str):
            return f"{cell} {sign} {database.string(value)}"
        if isinstance(value, pd.Timestamp):
            return f"{cell} {sign} {database.moment_constant(value)}"
        return f"{cell} {sign} {database.constant(value)}"

    def _search(self, cell: str, condition: expressions.Condition, *, is_text: bool) -> str:
        if condition.operator in ("is known", "does not contain", "does not have"):
            return f"NOT ({self._search(cell, condition.opposite(), is_text=is_text)})"
        if condition.sought is None:  # `is missing`: a text with no words, or a list with no items.
            return f"{cell} = ' '" if is_text else f"{cell} <@ ARRAY['']"
        sought = self._database.string(condition.sought)
        return f"strpos({cell}, {sought}) > 0" if is_text else f"{cell} @> ARRAY[{sought}]"

    def _among_answers(
        self, cell: str, condition: expressions.Condition, order: tuple[str, ...]
    ) -> str:
        """List the answers that pass. One that is not in the order counts as a gap."""
        if condition.operator == "is missing":
            known = self._among_answers(cell, condition.opposite(), order)
            return f"({cell} IS NULL OR NOT ({known}))"
        passing = compress(order, condition.holds(np.arange(len(order), dtype=float)))
        listed = ", ".join(map(self._database.string, passing))
        return f"{cell} IN ({listed})" if listed else "1 = 0"
